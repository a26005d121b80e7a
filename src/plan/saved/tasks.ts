import { findAction } from '../../playbook/actions/index.js'
import type { SupervisedCall } from '../../playbook/run/state.js'
import { isSet } from '../../playbook/run/task/outcome.js'
import { lineAndColumn } from '../../values/input-error.js'
import { Template, type Dict } from '../../values/value.js'
import type { PlannedTask } from './format.js'
import type { Inputs } from './inputs.js'

const COMMANDS = /(^|\.)(command|shell|raw|script|expect|k8s_exec|k8s_cp)$/
const CLUSTER_MODULES = /(^|\.)(k8s\w*|oc_\w+|openshift_\w+|helm|release|blueprint|pod_host\w*)$/

/** Under `no_log` it is the name as written, since a variable in it may be a secret. */
export function nameOfTask({ task, started, isCensored }: SupervisedCall): string {
  const written = task.keywords.get('name')
  return isCensored && written instanceof Template ? written.text : started.name
}

export const placeOfTask = ({ task: { location } }: SupervisedCall, inputs: Inputs): string | undefined =>
  location && `${inputs.relative(location.file)}:${lineAndColumn(location).line}:${lineAndColumn(location).column}`

/** A task's entry in the plan, if it would do something that the plan cannot limit. */
export function unlimitedTask(
  call: SupervisedCall,
  result: Dict,
  hasWritten: boolean,
  inputs: Inputs,
): PlannedTask | undefined {
  const { task, doubts, target, host } = call
  const isOwnAction = !task.plugin && findAction(task.action) && !['template', 'fetch'].includes(task.action)
  if (isOwnAction || result.has('false_condition')) return undefined
  const isChanged = isSet(result, 'changed')
  const outcome = isChanged && !doubts?.wasSkipped && result.get('forecast') !== 'unknown' ? 'changed' : 'unknown'
  const listed = (unlimited: PlannedTask['unlimited']): PlannedTask => ({
    name: nameOfTask(call),
    action: task.action,
    hosts: [host.name],
    outcome,
    unlimited,
  })
  const { registry } = call.run.modules
  if (task.plugin || registry.find(task.action) !== registry.ownEntry(task.action)) return listed('foreign module')
  if (COMMANDS.test(task.action)) return listed(target ? 'remote host' : 'command')
  // Ours run here, whichever host's login they use.
  if (CLUSTER_MODULES.test(task.action) && !/_(info|facts|log)$/.test(task.action)) {
    // Unless that host has no kubectl, and Ansible's module stood in.
    if (target && isChanged && !hasWritten && !doubts?.hasUnknownInput) return listed('remote host')
    const isUnseen = !hasWritten && (doubts?.wasSkipped || (doubts?.hasUnknownInput && isChanged))
    return isUnseen ? { ...listed('unknown input'), at: placeOfTask(call, inputs) } : undefined
  }
  return isChanged || isSet(result, 'skipped') ? listed(target ? 'remote host' : 'local') : undefined
}
