import { isDeepStrictEqual } from 'node:util'
import { dig, numberAt, objectsAt, textAt, type JsonObject } from '../../values/json.js'
import { isTerminating } from './resource.js'
import { conditionOf, generationOf, isObserved, replicasOf, statusCount } from './status.js'

export interface Verdict {
  /** `failed` means that waiting longer cannot help. */
  state: 'ready' | 'waiting' | 'failed'
  message: string
}

/** An entry of `status.conditions` to wait for. */
export interface Condition {
  type: string
  status: 'True' | 'False' | 'Unknown'
  reason?: string
}

const READY: Verdict = { state: 'ready', message: 'it is ready' }
const waiting = (message: string): Verdict => ({ state: 'waiting', message })

/** What a wait knows beside the object itself. */
export interface WaitContext {
  /** The object as the wait first saw it. */
  first?: JsonObject
  /** With no status subresource, writing the status raises the generation, so it is never observed. */
  isStatusInline?: boolean
}

/** Whether an object has the condition or, with none given, is ready. A kind with no rule is ready once it exists. */
export function readinessOf(
  object: JsonObject | undefined,
  condition?: Condition,
  { first, isStatusInline }: WaitContext = {},
): Verdict {
  if (!object) return waiting('it does not exist')
  const rule = RULES.get(`${textAt(object, 'apiVersion')?.replace(/\/?[^/]*$/, '')}/${textAt(object, 'kind')}`)
  if (isTerminating(object) && !outlastsDeletion(condition)) return waiting('it is being deleted')
  if (rule?.observes && !isObserved(object)) return waiting('its controller has not yet seen the latest change')
  if (condition && !isStatusInline && isOutdated(object, condition.type))
    return waiting(`its condition ${condition.type} is from before the latest change`)

  const verdict = condition ? conditionVerdict(object, condition) : (rule?.progress?.(object) ?? READY)
  // A terminating object may yet be replaced by a healthy one.
  const end = verdict.state === 'waiting' && !isTerminating(object) && rule?.end?.(object, first)
  return end && (rule?.isFinal || !condition || condition.status === 'True')
    ? { state: 'failed', message: end }
    : verdict
}

interface Rule {
  /** Its status means nothing until `observedGeneration` has caught up. */
  observes?: true
  progress?: (object: JsonObject) => Verdict
  /** Why it can no longer become ready, if that is so. */
  end?: (object: JsonObject, first?: JsonObject) => string | undefined
  /** Once it has ended, its conditions never change. */
  isFinal?: true
}

const RULES = new Map<string, Rule>([
  ['apps/Deployment', { observes: true, progress: deploymentProgress, end: deploymentEnd }],
  ['apps/DaemonSet', { observes: true, progress: daemonSetProgress }],
  ['apps/StatefulSet', { observes: true, progress: statefulSetProgress }],
  ['batch/Job', { end: jobEnd, isFinal: true }],
  ['/Pod', { progress: podProgress, end: podEnd, isFinal: true }],
  ['config.openshift.io/ClusterOperator', { progress: operatorProgress }],
])

/** ` (Reason: message)`, as far as a condition or a container's state gives them. */
function explanation(state: JsonObject | undefined): string {
  const words = [textAt(state, 'reason'), textAt(state, 'message')].filter(Boolean).join(': ')
  return words && ` (${words})`
}

/** The conditions that it makes sense to wait for on a terminating object. */
const FINAL_CONDITION = /^(Complete|Failed|Succeeded)$|Terminat|Delet|Remaining|Disruption|Finaliz/

const outlastsDeletion = (condition: Condition | undefined): boolean =>
  condition !== undefined && (condition.status !== 'True' || FINAL_CONDITION.test(condition.type))

/** Some controllers note the generation in each condition, and others once, in the status. A kubelet may do neither. */
function isOutdated(object: JsonObject, type: string): boolean {
  const found = conditionOf(object, type)
  if (!found || object.kind === 'Pod') return false
  const observed = Number(found.observedGeneration) || Number(dig(object, 'status', 'observedGeneration'))
  return observed > 0 && observed < generationOf(object)
}

function conditionVerdict(object: JsonObject, { type, status, reason }: Condition): Verdict {
  const found = conditionOf(object, type)
  if (!found) return waiting(`it has no condition ${type}`)
  const actual = found.status === true ? 'True' : found.status === false ? 'False' : textAt(found, 'status')
  if (actual === status && (!reason || found.reason === reason)) return READY
  return waiting(`its condition ${type} is ${actual}${explanation(found)}`)
}

function shortOf(object: JsonObject, wanted: number, fields: Record<string, string>): Verdict | undefined {
  const [field, word] = Object.entries(fields).find(([each]) => statusCount(object, each) < wanted) ?? []
  return field ? waiting(`${statusCount(object, field)} of ${wanted} pods are ${word}`) : undefined
}

function surplusOf(object: JsonObject): Verdict | undefined {
  const surplus = statusCount(object, 'replicas') - replicasOf(object)
  return surplus > 0 ? waiting(`${surplus} of its ${statusCount(object, 'replicas')} pods have yet to go`) : undefined
}

function deploymentProgress(object: JsonObject): Verdict {
  const updated: Record<string, string> = dig(object, 'spec', 'paused') ? {} : { updatedReplicas: 'up to date' }
  return (
    shortOf(object, replicasOf(object), { ...updated, availableReplicas: 'available' }) ?? surplusOf(object) ?? READY
  )
}

function deploymentEnd(object: JsonObject, first?: JsonObject): string | undefined {
  const progressing = conditionOf(object, 'Progressing')
  if (progressing?.reason !== 'ProgressDeadlineExceeded') return undefined
  // The condition stays until a pod gets further, although its cause may just have been cured.
  if (isDeepStrictEqual(progressing, conditionOf(first, 'Progressing'))) return undefined
  return `its rollout has stalled${explanation(progressing)}, and ${deploymentProgress(object).message}`
}

function daemonSetProgress(object: JsonObject): Verdict {
  const rolls = textAt(object, 'spec', 'updateStrategy', 'type') !== 'OnDelete'
  const fields = { ...(rolls && { updatedNumberScheduled: 'up to date' }), numberReady: 'ready' }
  return shortOf(object, statusCount(object, 'desiredNumberScheduled'), fields) ?? READY
}

function statefulSetProgress(object: JsonObject): Verdict {
  const wanted = replicasOf(object)
  if (textAt(object, 'spec', 'updateStrategy', 'type') === 'OnDelete')
    return shortOf(object, wanted, { readyReplicas: 'ready' }) ?? surplusOf(object) ?? READY
  const held = numberAt(object, 'spec', 'updateStrategy', 'rollingUpdate', 'partition') ?? 0
  return (
    shortOf(object, wanted - held, { updatedReplicas: 'up to date' }) ??
    shortOf(object, wanted, { readyReplicas: 'ready' }) ??
    surplusOf(object) ??
    READY
  )
}

function jobEnd(object: JsonObject): string | undefined {
  const [failed, complete] = [conditionOf(object, 'Failed'), conditionOf(object, 'Complete')]
  if (failed?.status === 'True') return `it has failed${explanation(failed)}`
  return complete?.status === 'True' ? 'it has completed' : undefined
}

function podProgress(pod: JsonObject): Verdict {
  const containers = objectsAt(pod, 'status', 'containerStatuses')
  const phase = textAt(pod, 'status', 'phase')
  if (phase === 'Succeeded' || (containers.length > 0 && containers.every(each => each.ready))) return READY
  const late = [...objectsAt(pod, 'status', 'initContainerStatuses'), ...containers].find(
    each => !each.ready && dig(each, 'state', 'terminated', 'exitCode') !== 0,
  )
  if (!late) return waiting(`it is ${phase ?? 'Pending'}${explanation(conditionOf(pod, 'PodScheduled'))}`)
  const state = dig(late, 'state', 'waiting') ?? dig(late, 'state', 'terminated')
  return waiting(`its container ${textAt(late, 'name')} is not ready${explanation(state as JsonObject | undefined)}`)
}

/** These controllers delete a pod that has ended, and only then create its successor. */
export const isReplacedInPlace = (pod: JsonObject): boolean =>
  objectsAt(pod, 'metadata', 'ownerReferences').some(({ kind }) => kind === 'StatefulSet' || kind === 'DaemonSet')

function podEnd(pod: JsonObject): string | undefined {
  const phase = textAt(pod, 'status', 'phase')
  if (isReplacedInPlace(pod)) return undefined
  if (phase === 'Failed') return `it has failed${explanation(pod.status as JsonObject)}: ${podProgress(pod).message}`
  return phase === 'Succeeded' ? 'it has completed' : undefined
}

function operatorProgress(object: JsonObject): Verdict {
  const healthy = { Available: 'True', Degraded: 'False', Progressing: 'False' } as const
  const verdicts = Object.entries(healthy).map(([type, status]) => conditionVerdict(object, { type, status }))
  return verdicts.find(verdict => verdict.state !== 'ready') ?? READY
}
