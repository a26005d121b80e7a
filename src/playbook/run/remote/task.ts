import { ACTS_FROM_HOSTS, NEEDS_OWN_MACHINE } from '../../../module/action-groups.js'
import type { RegistryEntry } from '../../../module/registry.js'
import { INSTALL_ADVICE } from '../../../python/install.js'
import type { Target } from '../../../remote/target.js'
import { InputError } from '../../../values/input-error.js'
import type { Dict } from '../../../values/value.js'
import { runAction } from '../../actions/define.js'
import { findAction } from '../../actions/index.js'
import { templateBy } from '../../actions/template.js'
import { findPlugin, fullNameOf } from '../../load/routing.js'
import { runPythonAction } from '../../plugins/python/action.js'
import { invokeModule } from '../task/invoke-module.js'
import { isSet } from '../task/outcome.js'
import type { TaskCall } from '../task/task-call.js'
import { pollOf } from '../task/timeout.js'
import { copyIfPresent } from './copy.js'
import { awaitJob, jobStatus } from './job.js'
import { checkFetch, withWouldBeSource } from './local-files.js'
import { ansiblesName } from './module.js'
import { noteWouldBeChange } from './would-be.js'

/** Runs a task on another host, or as another user. Modules and their actions are Ansible's there, except for clusters. */
export async function runRemoteTask(call: TaskCall, target: Target, args: Dict): Promise<Dict> {
  const result = await begin(call, target, args)
  const seconds = result.has('results_file') && !isSet(result, 'finished') && call.jobSeconds
  const poll = seconds ? await pollOf(call) : 0
  if (!seconds || poll <= 0) return result
  return awaitJob(call, target, result, seconds, poll)
}

/** Whether `async` leaves the job on the target. Otherwise it is kept in this process. */
export const detachesJobs = (call: TaskCall, { connection }: Target): boolean =>
  connection.kind !== 'plugin' && !clusterModuleOf(call)

function clusterModuleOf({ run, task: { action: name, plugin } }: TaskCall): RegistryEntry | undefined {
  const isForCluster = !plugin && (ACTS_FROM_HOSTS.test(name) || NEEDS_OWN_MACHINE.test(name))
  return isForCluster ? run.modules.registry.entries.find(each => each.name === name) : undefined
}

async function begin(call: TaskCall, target: Target, args: Dict): Promise<Dict> {
  const name = call.task.action
  const entry = clusterModuleOf(call)
  if (!entry) return noteWouldBeChange(call, target, args, await runOnHost(call, target, args))
  const isAnsiblesToo = entry.aliases.some(alias => !alias.startsWith('trueup.'))
  const ansibles = (): Promise<Dict> => byAnsible(ansiblesName(name, call.run), args, call, name)
  return (await import('./cluster.js')).runClusterTask(call, target, args, isAnsiblesToo ? ansibles : undefined)
}

async function runOnHost(call: TaskCall, target: Target, args: Dict): Promise<Dict> {
  const { action: name, plugin } = call.task
  if (plugin) return runPythonAction(plugin, args, call)
  const own = findAction(name)
  if (own && name === 'gather_facts') return runAction(own, args, { ...call, jobSeconds: undefined })
  if (name === 'async_status') return jobStatus(call, target, args)
  if (name === 'fetch') checkFetch(call, args)
  if (/(^|\.)unarchive$/.test(name))
    return withWouldBeSource(call, args, sent => byAnsible(ansiblesName(name, call.run), sent, call, name))
  if (name === 'copy') return withWouldBeSource(call, args, sent => copy(call, target, sent))
  if (name === 'template') return templateBy(rendered => copy(call, target, rendered), args, call)
  // Their actions only call the module, so that is done at once.
  if (name === 'command' || name === 'shell')
    return invokeModule(call, 'command', name === 'shell' ? new Map(args).set('_uses_shell', true) : args)
  return byAnsible(own ? fullNameOf(name) : ansiblesName(name, call.run), args, call, name)
}

function byAnsible(full: string, args: Dict, call: TaskCall, name: string): Promise<Dict> {
  const { run } = call
  if (!run.installs.first)
    throw new InputError(`Tasks on another host, or as another user, need Ansible. ${INSTALL_ADVICE}`)
  const { actionPlugin } = findPlugin('module', full, { run }, () => false)
  const action = findPlugin('action', actionPlugin ?? full, { run }, () => false)
  return action.file
    ? runPythonAction({ name: action.name, file: action.file }, args, call)
    : invokeModule(call, name, args)
}

const copy = async (call: TaskCall, target: Target, args: Dict): Promise<Dict> =>
  (call.jobSeconds ? undefined : await copyIfPresent(call, target, args)) ??
  byAnsible('ansible.builtin.copy', args, call, 'copy')
