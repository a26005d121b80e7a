import { conditionOf } from '../kube/object/status.js'
import { dig, objectsAt, textAt, type JsonObject } from '../values/json.js'

/** On a pod, `Failed` or `Succeeded` says how it ends. Without it a Job's pod succeeds, and any other keeps running. */
const OUTCOME_ANNOTATION = 'sandbox.trueup/outcome'

let addresses = 0

/** The status that a kubelet would report next for a pod; undefined if it has it already. */
export function nextPodStatus(pod: JsonObject): JsonObject | undefined {
  const current = textAt(pod, 'status', 'phase')
  const phase = phaseOf(pod)
  const isReady = conditionOf(pod, 'Ready')?.status === 'True'
  if (current === 'Succeeded' || current === 'Failed' || (phase === 'Running' && isReady)) return undefined

  const now = new Date().toISOString()
  const running = phase === 'Running'
  const ended = (exitCode: number): JsonObject => ({
    terminated: { exitCode, reason: exitCode ? 'Error' : 'Completed', startedAt: now, finishedAt: now },
  })
  const statuses = (list: string, state: JsonObject): JsonObject[] =>
    objectsAt(pod, 'spec', list).map(({ name, image }) => ({
      name,
      image,
      imageID: '',
      restartCount: 0,
      ready: running,
      started: running,
      state,
    }))
  const condition = (type: string, holds: boolean): JsonObject => ({
    type,
    status: holds ? 'True' : 'False',
    lastTransitionTime: now,
  })
  const podIP = textAt(pod, 'status', 'podIP') ?? `10.244.${(++addresses >> 8) & 255}.${addresses & 255}`

  return {
    phase,
    podIP,
    podIPs: [{ ip: podIP }],
    startTime: dig(pod, 'status', 'startTime') ?? now,
    conditions: [
      condition('PodScheduled', true),
      condition('Initialized', true),
      condition('ContainersReady', running),
      condition('Ready', running),
    ],
    initContainerStatuses: statuses('initContainers', ended(0)),
    containerStatuses: statuses(
      'containers',
      running ? { running: { startedAt: now } } : ended(phase === 'Failed' ? 1 : 0),
    ),
  }
}

function phaseOf(pod: JsonObject): string {
  const asked = textAt(pod, 'metadata', 'annotations', OUTCOME_ANNOTATION)
  if (asked === 'Failed' || asked === 'Succeeded' || asked === 'Running') return asked
  return objectsAt(pod, 'metadata', 'ownerReferences').some(owner => owner.kind === 'Job') ? 'Succeeded' : 'Running'
}
