import { InputError } from '../../../values/input-error.js'
import { fromJson } from '../../../values/json.js'
import { toText } from '../../../values/text.js'
import { UndefinedError, isDict, typeName, type Dict } from '../../../values/value.js'
import { foldersFor } from '../../lookups/define.js'
import { renderTemplateArgument } from '../../template-argument.js'
import { accumulated, boolKeyword } from '../keywords.js'
import { checkModeFor, templarFor } from './lookup-context.js'
import { requireLocal } from './require-local.js'
import type { TaskCall } from './task-call.js'

/** Runs a module under the task's keywords. */
export async function invokeModule(call: TaskCall, name: string, args: Dict): Promise<Dict> {
  const { run, play, playRun, task, templar, host, delegate, context } = call
  const target = delegate ? templarFor(playRun, task, delegate).with(call.loopVariables) : templar
  if (name !== 'pause') await requireLocal(task, (delegate ?? host).name, target, run.options)
  const isChecked = call.isChecked ?? (await boolKeyword(task, 'check_mode', templar)) ?? run.options.check
  const result = await run.modules.invoke(name, args, {
    checkMode: checkModeFor(playRun, isChecked),
    doubts: call.doubts,
    diffMode: (await boolKeyword(task, 'diff', templar)) ?? run.options.diff,
    signal: call.signal,
    // A task with retries must repeat a request that timed out.
    task: task.keywords.has('until') || task.keywords.has('retries') ? undefined : call.started,
    env: await environmentOf(call),
    cwd: play.folder,
    searchFolders: foldersFor(context.searchPath(), 'files'),
    decrypt: run.sources.decrypt,
    vaultPasswords: run.sources.passwords,
    ownSecrets: run.modules.secrets.of(call.started),
    renderTemplates: given => renderTemplateArgument(given, context, templar),
    progress: message => {
      if (!call.isCensored) run.emit({ event: 'progress', task: call.started, host: host.name, message })
    },
  })
  return fromJson(result) as Dict
}

async function environmentOf({ run, play, task, templar }: TaskCall): Promise<NodeJS.ProcessEnv> {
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
