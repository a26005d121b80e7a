import { isDeepStrictEqual } from 'node:util'
import { dig, objectsAt, textAt, type JsonObject } from '../../values/json.js'
import type { Change } from '../object/change.js'
import { namespaceOf } from '../object/resource.js'
import { conditionOf, isObserved, replicasOf, statusCount } from '../object/status.js'
import { PAUSE_MS, isIn, pauseBefore, untilObject, type Access, type Reaction } from './reaction.js'

const hasCondition = (object: JsonObject, type: string): boolean => conditionOf(object, type) !== undefined

const hasReplicas = (object: JsonObject): boolean =>
  isObserved(object) &&
  (statusCount(object, 'replicas') === replicasOf(object) || hasCondition(object, 'ReplicaFailure'))

function hasBegunRollout(object: JsonObject): boolean {
  if (!isObserved(object)) return false
  if (dig(object, 'spec', 'paused') || hasCondition(object, 'ReplicaFailure')) return true
  const [updated, all] = [statusCount(object, 'updatedReplicas'), replicasOf(object)]
  return statusCount(object, 'replicas') >= all && updated >= Math.min(all, 1) && updated <= all
}

/** Whether the controller has created its first pods. Waiting until they are ready is `wait`'s job. */
const HAS_BEGUN = new Map<string, (object: JsonObject) => boolean>([
  ['apps/Deployment', hasBegunRollout],
  ['apps/ReplicaSet', hasReplicas],
  ['/ReplicationController', hasReplicas],
  [
    'apps/StatefulSet',
    object => isObserved(object) && statusCount(object, 'replicas') >= Math.min(replicasOf(object), 1),
  ],
  [
    'apps/DaemonSet',
    object =>
      isObserved(object) &&
      statusCount(object, 'currentNumberScheduled') >= statusCount(object, 'desiredNumberScheduled'),
  ],
  [
    'batch/Job',
    object =>
      ['active', 'succeeded', 'failed'].some(field => statusCount(object, field) > 0) ||
      (Boolean(dig(object, 'spec', 'suspend')) && hasCondition(object, 'Suspended')),
  ],
])

const DEPENDENTS = /^(pods|replicasets|controllerrevisions|persistentvolumeclaims)$/

/** What the controllers of workloads, Services, volumes and nodes do about a new spec. */
export function workloadReactions({ target, before }: Change, after: JsonObject): Reaction[] {
  if (before && isDeepStrictEqual(before.spec, after.spec)) return []
  const { resource, namespace, name } = target
  const kind = `${resource.group}/${resource.kind}`
  const hasBegun = HAS_BEGUN.get(kind)
  if (hasBegun) {
    // A dependent's name contains its owner's.
    const isForDependents = (access: Access): boolean =>
      DEPENDENTS.test(access.plural ?? '') &&
      isIn(access, namespace) &&
      (access.name ? access.name.includes(`${name}-`) : !access.isWrite)
    return [untilObject(target, hasBegun, { delays: isForDependents })]
  }
  switch (kind) {
    case 'policy/PodDisruptionBudget':
      return [
        untilObject(target, isObserved, {
          delays: access => access.subresource === 'eviction' && isIn(access, namespace),
        }),
      ]
    case '/Pod':
      return [
        untilObject(target, pod => dig(pod, 'spec', 'nodeName') ?? hasCondition(pod, 'PodScheduled'), {
          timeoutMs: PAUSE_MS,
        }),
      ]
    case '/Node':
      return [untilObject(target, isTaintedIfCordoned)]
    case '/Service':
      return dig(after, 'spec', 'selector') ? [pauseBefore(access => isForEndpoints(access, namespace))] : []
    case '/PersistentVolume':
    case '/PersistentVolumeClaim':
      return [{ ...pauseBefore(() => false), isPendingIn: object => isUnbound(object, namespace) }]
    default:
      return []
  }
}

export const isForEndpoints = (access: Access, namespace: string | undefined): boolean =>
  /^endpoints(lices)?$/.test(access.plural ?? '') && isIn(access, namespace)

const isTaintedIfCordoned = (node: JsonObject): boolean =>
  Boolean(dig(node, 'spec', 'unschedulable')) ===
  objectsAt(node, 'spec', 'taints').some(({ key }) => key === 'node.kubernetes.io/unschedulable')

const isUnbound = (object: JsonObject, namespace: string | undefined): boolean =>
  /^PersistentVolume(Claim)?$/.test(textAt(object, 'kind') ?? '') &&
  /^(Pending|Available)$/.test(textAt(object, 'status', 'phase') ?? '') &&
  (!namespace || (namespaceOf(object) ?? namespace) === namespace)
