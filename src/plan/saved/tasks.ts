import { findAction } from '../../playbook/actions/index.js'
import type { SupervisedCall } from '../../playbook/run/state.js'
import { isSet } from '../../playbook/run/task/outcome.js'
import { lineAndColumn } from '../../values/input-error.js'
import { toText } from '../../values/text.js'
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
  const isUnknown = Boolean(doubts?.wasSkipped) || toText(result.get('forecast') ?? '') === 'unknown'
  const isCommand = COMMANDS.test(task.action)
  const isOfCluster = !task.plugin && !isCommand && CLUSTER_MODULES.test(task.action) && !target
  const hasRun = !result.has('false_condition')
  const mayAct = isSet(result, 'changed') || (isOfCluster ? false : isCommand || isSet(result, 'skipped'))
  const isOwnAction = !task.plugin && findAction(task.action) && !['template', 'fetch'].includes(task.action)
  if (!hasRun || isOwnAction || !(mayAct || task.plugin)) return undefined
  const outcome = isUnknown || isSet(result, 'skipped') ? 'unknown' : 'changed'
  const entry = { name: nameOfTask(call), action: task.action, hosts: [host.name], outcome } as const
  const listed = (unlimited: PlannedTask['unlimited']): PlannedTask => ({ ...entry, hosts: [host.name], unlimited })
  if (isOfCluster)
    return !hasWritten && doubts?.hasUnknownInput
      ? { ...listed('unknown input'), at: placeOfTask(call, inputs) }
      : undefined
  return listed(target ? 'remote host' : isCommand ? 'command' : task.plugin ? 'foreign module' : 'local')
}
