import type { CheckMode } from '../../module/runtime.js'
import { fromJson } from '../../values/json.js'
import type { Dict } from '../../values/value.js'
import type { Attempt } from './attempt.js'
import { flag } from './keywords.js'

/** Runs a module under the task's keywords. */
export async function invokeModule(attempt: Attempt, name: string, args: Dict): Promise<Dict> {
  const { run, play, task, templar } = attempt
  const result = await run.modules.invoke(name, args, {
    checkMode: await checkModeOf(attempt),
    diffMode: (await flag(task, 'diff', templar)) ?? run.options.diff,
    signal: run.options.signal,
    env: run.options.env,
    cwd: play.folder,
    searchFolders: [`${play.folder}/files`],
  })
  return fromJson(result) as Dict
}

/** The forecast is for a run or play that is checked as a whole; a lone checked task is judged against the live cluster. */
async function checkModeOf({ run, play, task, templar }: Attempt): Promise<CheckMode> {
  if (!((await flag(task, 'check_mode', templar)) ?? run.options.check)) return 'off'
  return ((await flag(play, 'check_mode', templar)) ?? run.options.check) ? 'forecast' : 'lone'
}
