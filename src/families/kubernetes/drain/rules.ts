import { isTerminating, nameOf, namespaceOf } from '../../../kube/object/resource.js'
import { dig, objectsAt, textAt, type JsonObject } from '../../../values/json.js'

/** What a drain may do that loses something. */
export interface Permissions {
  /** Remove pods that nothing would recreate. */
  force: boolean
  ignoreDaemonSets: boolean
  deleteEmptyDirData: boolean
}

export interface Triage {
  /** The pods that are to leave the node, terminating ones included. */
  leaving: JsonObject[]
  warnings: string[]
  /** Why the node cannot be drained. */
  errors: string[]
}

const CONTROLLERS = 'ReplicationController, ReplicaSet, Job, DaemonSet or StatefulSet'

const ownersOf = (pod: JsonObject): JsonObject[] => objectsAt(pod, 'metadata', 'ownerReferences')
const isMirror = (pod: JsonObject): boolean =>
  dig(pod, 'metadata', 'annotations', 'kubernetes.io/config.mirror') !== undefined
const hasEmptyDir = (pod: JsonObject): boolean => objectsAt(pod, 'spec', 'volumes').some(volume => volume.emptyDir)
const isDaemon = (pod: JsonObject): boolean => ownersOf(pod).some(owner => owner.kind === 'DaemonSet')
const isUnmanaged = (pod: JsonObject): boolean => ownersOf(pod).length === 0

/** A pod that has finished, or is being deleted, has nothing left to lose. */
export const isDone = (pod: JsonObject): boolean =>
  ['Succeeded', 'Failed'].includes(textAt(pod, 'status', 'phase') ?? '') || isTerminating(pod)

export const podNames = (pods: JsonObject[]): string => pods.map(pod => `${namespaceOf(pod)}/${nameOf(pod)}`).join(',')

/** Sorts a node's pods as kubectl does, in kubernetes.core's words: playbooks match on them. */
export function triage(pods: JsonObject[], may: Permissions): Triage {
  const mirrors = pods.filter(isMirror)
  const daemons = pods.filter(pod => !isMirror(pod) && !isDone(pod) && isDaemon(pod))
  const leaving = pods.filter(pod => !isMirror(pod) && !daemons.includes(pod))
  const running = leaving.filter(pod => !isDone(pod))
  const verdict: Triage = { leaving, warnings: [], errors: [] }
  const note = (some: JsonObject[], allowed: boolean, warning: string, error: string): void => {
    if (some.length) verdict[allowed ? 'warnings' : 'errors'].push(`${allowed ? warning : error}: ${podNames(some)}.`)
  }
  note(
    running.filter(isUnmanaged),
    may.force,
    `Deleting Pods not managed by ${CONTROLLERS}`,
    `cannot delete Pods not managed by ${CONTROLLERS} (use option force set to yes)`,
  )
  note(mirrors, true, 'cannot delete mirror Pods using API server', '')
  note(
    running.filter(hasEmptyDir),
    may.deleteEmptyDirData,
    'Deleting Pods with local storage',
    'cannot delete Pods with local storage (use option delete_emptydir_data set to yes)',
  )
  note(
    daemons,
    may.ignoreDaemonSets,
    'Ignoring DaemonSet-managed Pods',
    'cannot delete DaemonSet-managed Pods (use option ignore_daemonsets set to yes)',
  )
  return verdict
}
