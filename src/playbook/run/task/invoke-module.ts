import { InputError } from '../../../values/input-error.js'
import { fromJson } from '../../../values/json.js'
import { toText } from '../../../values/text.js'
import { UndefinedError, isDict, typeName, type Dict } from '../../../values/value.js'
import { foldersFor } from '../../lookups/define.js'
import { renderTemplateArgument } from '../../template-argument.js'
import { accumulated, flag } from '../keywords.js'
import type { Attempt } from './attempt.js'
import { requireLocal } from './connection.js'
import { checkModeFor, templarFor } from './lookup-context.js'

/** Runs a module under the task's keywords. */
export async function invokeModule(attempt: Attempt, name: string, args: Dict): Promise<Dict> {
  const { run, play, stage, task, templar, host, delegate, around } = attempt
  const target = delegate ? templarFor(stage, task, delegate).with(attempt.loopVariables) : templar
  if (name !== 'pause') await requireLocal(task, (delegate ?? host).name, target, run.options)
  const result = await run.modules.invoke(name, args, {
    checkMode: checkModeFor(stage, attempt.isChecked ?? (await flag(task, 'check_mode', templar)) ?? run.options.check),
    doubts: attempt.doubts,
    diffMode: (await flag(task, 'diff', templar)) ?? run.options.diff,
    signal: attempt.signal,
    // A task that retries is waiting for whatever hung to recover.
    task: task.keywords.has('until') || task.keywords.has('retries') ? undefined : attempt.started,
    env: await environmentOf(attempt),
    cwd: play.folder,
    searchFolders: foldersFor(around.searchPath(), 'files'),
    decrypt: run.sources.decrypt,
    vaultPasswords: run.sources.passwords,
    ownSecrets: run.modules.secrets.of(attempt.started),
    renderTemplates: given => renderTemplateArgument(given, around, templar),
    progress: message => {
      if (!attempt.isCensored) run.emit({ event: 'progress', task: attempt.started, host: host.name, message })
    },
  })
  return fromJson(result) as Dict
}

async function environmentOf({ run, play, task, templar }: Attempt): Promise<NodeJS.ProcessEnv> {
  const mappings = await accumulated(task, 'environment', templar).catch((error: unknown) => {
    // A play's `environment` often builds on the facts that this very task gathers.
    if (error instanceof UndefinedError && task === play.gatherFacts) return []
    throw error
  })
  if (mappings.length === 0) return run.options.env
  const pairs = mappings.flatMap(mapping => {
    if (!isDict(mapping))
      throw new InputError(`'environment' must be a mapping, not a ${typeName(mapping)}.`, task.location)
    return Array.from(mapping, ([name, value]) => [String(name), toText(value)] as const)
  })
  return { ...run.options.env, ...Object.fromEntries(pairs) }
}
