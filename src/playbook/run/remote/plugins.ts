import type { ByPlugins } from '../../../remote/target.js'
import type { Templar } from '../../../templating/templar.js'
import { InputError } from '../../../values/input-error.js'
import type { Dict } from '../../../values/value.js'
import { findAction } from '../../actions/index.js'
import { templateBy } from '../../actions/template.js'
import { findPlugin, fullNameOf } from '../../load/routing.js'
import { runPythonAction } from '../../plugins/python/action.js'
import { pluginJob } from '../../plugins/python/job.js'
import { answersFrom } from '../../plugins/python/variables.js'
import type { PlayRun } from '../state.js'
import { renderArguments, type TaskCall } from '../task/task-call.js'
import { describePlugins } from './connection.js'
import { checkFetch } from './local-files.js'
import { ansiblesName } from './module.js'

/** Runs a task as Ansible would, with its own connection and become plugins. Only templates are still ours. */
export async function runByPlugins(call: TaskCall, args: Dict): Promise<Dict> {
  const { action: name, plugin } = call.task
  if (plugin) return runAs(ansiblesName(name, call.run), args, call, plugin)
  if (name === 'fetch') checkFetch(call, args)
  if (name === 'template') return templateBy(rendered => runAs('ansible.builtin.copy', rendered, call), args, call)
  if (name !== 'gather_facts')
    return runAs(findAction(name) ? fullNameOf(name) : ansiblesName(name, call.run), args, call)
  const defaults = await renderArguments(call, call.findModule?.('ansible.legacy.setup').defaults ?? [], [])
  return runAs(fullNameOf(name), new Map([...defaults, ...[...args].filter(([, value]) => value !== null)]), call)
}

async function runAs(full: string, args: Dict, call: TaskCall, plugin = actionFor(full, call)): Promise<Dict> {
  const own = { ...call, task: { ...call.task, spelling: full } }
  const result = await runPythonAction(plugin, args, own)
  call.isCensored ||= own.isCensored
  call.isOutput ||= own.isOutput && call.task.action !== 'gather_facts'
  return result
}

function actionFor(full: string, { run }: TaskCall): { name: string; file: string } {
  const find = (type: 'module' | 'action', name: string): ReturnType<typeof findPlugin> =>
    findPlugin(type, name, { run }, () => false)
  const module = find('module', full)
  const own = find('action', module.actionPlugin ?? full)
  const isPortable = module.file && !/\.[cm]?js$/.test(module.file)
  const { name, file } = own.file || !isPortable ? own : find('action', 'ansible.builtin.normal')
  if (!file) throw new InputError(`The module '${full}' cannot run through Ansible's connection and become plugins.`)
  return { name, file }
}

export async function resetByPlugins(plugins: ByPlugins, templar: Templar, { run, play }: PlayRun): Promise<void> {
  const job = pluginJob('connection', plugins.connection, { plugins: describePlugins(plugins) }, play.folder, run)
  const secret = ({ text }: { text: string }): void => run.modules.secrets.add(text)
  await run.controller.run(job, { signal: run.options.signal, answers: { ...answersFrom(templar), secret } })
}
