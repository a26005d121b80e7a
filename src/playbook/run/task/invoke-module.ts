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
import { targetTemplar } from './delegate.js'
import { environmentOf } from './environment.js'
import { checkModeFor } from './lookup-context.js'
import { isTaskChecked, isTaskDiffed } from './modes.js'
import type { TaskCall } from './task-call.js'

/** Runs a module under the task's keywords. */
export async function invokeModule(call: TaskCall, name: string, args: Dict, runJob?: JobRunner): Promise<Dict> {
  const { run, play, playRun, task, templar, host, context } = call
  if (call.target)
    return (await (await import('../remote/module.js')).runOnTarget(call, call.target, name, args)) ?? new Map()
  const isChecked = await isTaskChecked(call)
  const result = await run.modules.invoke(name, args, {
    checkMode: checkModeFor(playRun, isChecked),
    doubts: call.doubts,
    diffMode: await isTaskDiffed(call),
    signal: call.signal,
    runJob,
    author: run.options.app?.authorOf(call.started, host.name),
    // A task with retries must repeat a request that timed out.
    task: task.keywords.has('until') || task.keywords.has('retries') ? undefined : call.started,
    visit: call.visit,
    env: call.visit?.env ?? (await environmentOf(call)),
    cwd: play.folder,
    searchFolders: foldersFor(context.searchPath(), 'files'),
    decrypt: run.sources.decrypt,
    vaultPasswords: run.sources.passwords,
    ownSecrets: run.modules.secrets.of(call.started),
    noLog: call.isCensored,
    onUnsupported: () => void (call.isUnsupported = true),
    interpreterFor: language => interpreterFor(call, name, language, targetTemplar(call)),
    renderTemplates: given => renderTemplateArgument(given, context, templar),
    progress: message => {
      if (!call.isCensored) run.emit({ event: 'progress', task: call.started, host: host.name, message })
    },
  })
  if (result.failed) run.options.app?.moduleFailed(call.started, host.name)
  return fromJson(result) as Dict
}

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
