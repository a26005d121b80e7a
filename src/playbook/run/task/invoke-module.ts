import type { JobRunner } from '../../../machine/processes/processes.js'
import type { Templar } from '../../../templating/templar.js'
import { fromJson } from '../../../values/json.js'
import { toText } from '../../../values/text.js'
import type { Dict } from '../../../values/value.js'
import { foldersFor } from '../../lookups/define.js'
import { renderTemplateArgument } from '../../template-argument.js'
import { boolKeyword } from '../keywords.js'
import { environmentOf } from './environment.js'
import { checkModeFor, templarFor } from './lookup-context.js'
import { requireLocal } from './require-local.js'
import type { TaskCall } from './task-call.js'

/** Runs a module under the task's keywords. */
export async function invokeModule(call: TaskCall, name: string, args: Dict, runJob?: JobRunner): Promise<Dict> {
  const { run, play, playRun, task, templar, host, delegate, context } = call
  const target = delegate ? templarFor(playRun, task, delegate).with(call.loopVariables) : templar
  if (name !== 'pause') await requireLocal(task, (delegate ?? host).name, target, run.options)
  const isChecked = call.isChecked ?? (await boolKeyword(task, 'check_mode', templar)) ?? run.options.check
  const result = await run.modules.invoke(name, args, {
    checkMode: checkModeFor(playRun, isChecked),
    doubts: call.doubts,
    diffMode: (await boolKeyword(task, 'diff', templar)) ?? run.options.diff,
    signal: call.signal,
    runJob,
    // A task with retries must repeat a request that timed out.
    task: task.keywords.has('until') || task.keywords.has('retries') ? undefined : call.started,
    env: await environmentOf(call),
    cwd: play.folder,
    searchFolders: foldersFor(context.searchPath(), 'files'),
    decrypt: run.sources.decrypt,
    vaultPasswords: run.sources.passwords,
    ownSecrets: run.modules.secrets.of(call.started),
    noLog: call.isCensored,
    interpreterFor: language => interpreterFor(call, name, language, target),
    renderTemplates: given => renderTemplateArgument(given, context, templar),
    progress: message => {
      if (!call.isCensored) run.emit({ event: 'progress', task: call.started, host: host.name, message })
    },
  })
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
  if (language !== 'shell') return (await variable(`ansible_${language}_interpreter`)) || setting || undefined
  // Ansible hands a raw line straight to the connection, which knows only the setting.
  const chosen = module === 'raw' ? '' : await variable('ansible_shell_executable')
  // The setting may go on with options, such as `/bin/bash -l`.
  return (chosen || config.get('DEFAULT_EXECUTABLE')).trim().split(/\s/)[0]
}
