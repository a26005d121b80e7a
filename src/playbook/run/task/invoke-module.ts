import which from 'which'
import type { JobRunner } from '../../../machine/processes/processes.js'
import { isAutomatic } from '../../../python/install.js'
import type { Templar } from '../../../templating/templar.js'
import { fromJson } from '../../../values/json.js'
import { toText } from '../../../values/text.js'
import type { Dict, Value } from '../../../values/value.js'
import { foldersFor } from '../../lookups/define.js'
import { listed } from '../../model.js'
import { renderTemplateArgument } from '../../template-argument.js'
import { boolKeyword } from '../keywords.js'
import { environmentOf } from './environment.js'
import { checkModeFor, templarFor } from './lookup-context.js'
import { requireLocal } from './require-local.js'
import type { TaskCall } from './task-call.js'

/** Runs a module under the task's keywords. */
export async function invokeModule(call: TaskCall, name: string, args: Dict, runJob?: JobRunner): Promise<Dict> {
  const { run, play, playRun, task, templar, host, context } = call
  if (name !== 'pause') await requireLocalTarget(call)
  const isChecked = await isTaskChecked(call)
  const result = await run.modules.invoke(name, args, {
    checkMode: checkModeFor(playRun, isChecked),
    doubts: call.doubts,
    diffMode: (await boolKeyword(task, 'diff', templar)) ?? run.options.diff,
    signal: call.signal,
    runJob,
    // A task with retries must repeat a request that timed out.
    task: task.keywords.has('until') || task.keywords.has('retries') ? undefined : call.started,
    env: call.env ?? (await environmentOf(call)),
    cwd: play.folder,
    searchFolders: foldersFor(context.searchPath(), 'files'),
    decrypt: run.sources.decrypt,
    vaultPasswords: run.sources.passwords,
    ownSecrets: run.modules.secrets.of(call.started),
    noLog: call.isCensored,
    onUnsupported: () => void (call.isUnsupported = true),
    interpreterFor: language => interpreterFor(call, name, language, targetOf(call)),
    renderTemplates: given => renderTemplateArgument(given, context, templar),
    progress: message => {
      if (!call.isCensored) run.emit({ event: 'progress', task: call.started, host: host.name, message })
    },
  })
  return fromJson(result) as Dict
}

/** Sees the variables of the host that the module runs on. */
const targetOf = ({ playRun, task, templar, delegate, loopVariables }: TaskCall): Templar =>
  delegate ? templarFor(playRun, task, delegate).with(loopVariables) : templar

export const requireLocalTarget = (call: TaskCall): Promise<void> =>
  requireLocal(call.task, (call.delegate ?? call.host).name, targetOf(call), call.run.options)

export const isTaskChecked = async ({ isChecked, run, task, templar }: TaskCall): Promise<boolean> =>
  isChecked ?? (await boolKeyword(task, 'check_mode', templar)) ?? run.options.check

async function interpreterFor(
  { run }: TaskCall,
  module: string,
  language: string,
  host: Templar,
): Promise<string | undefined> {
  const variable = async (name: string): Promise<string> =>
    toText((await host.resolve(host.variables.get(name) ?? null)) ?? '')
  const { config } = run.options.settings
  const setting = language === 'python' ? config.given('INTERPRETER_PYTHON') : undefined
  if (language !== 'shell') {
    const chosen = (await variable(`ansible_${language}_interpreter`)) || setting || undefined
    if (language !== 'python' || !isAutomatic(chosen ?? '')) return chosen
    const fallbacks = listed(await host.resolve(host.variables.get('ansible_interpreter_python_fallback') ?? null))
    const lookUp = (name: Value): string | null =>
      which.sync(toText(name), { path: run.options.env.PATH, nothrow: true })
    return fallbacks.map(lookUp).find(Boolean) ?? chosen
  }
  // Ansible hands a raw line straight to the connection, which knows only the setting.
  const chosen = module === 'raw' ? '' : await variable('ansible_shell_executable')
  // The setting may go on with options, such as `/bin/bash -l`.
  return (chosen || config.get('DEFAULT_EXECUTABLE')).trim().split(/\s/)[0]
}
