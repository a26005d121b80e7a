import { isDeepStrictEqual } from 'node:util'
import sortBy from 'lodash/sortBy.js'
import type { Write } from '../../kube/client/store.js'
import type { Cluster } from '../../kube/cluster.js'
import type { Change } from '../../kube/object/change.js'
import { isKind, uidOf, type Resource, type Target } from '../../kube/object/resource.js'
import { selectorText } from '../../kube/object/selector.js'
import { waitForObject } from '../../kube/wait/until.js'
import { readThenWrite } from '../../kube/write/read-then-write.js'
import { InputError } from '../../values/input-error.js'
import { withValue, without } from '../../values/json-edit.js'
import { dig, numberAt, objectAt, objectsAt, textAt, type Json, type JsonObject } from '../../values/json.js'
import { mustExist } from './select.js'

export interface Rollback extends Change {
  /** What was sent; undefined if there is no revision to go back to. */
  patch?: Json
}

/** How one kind keeps its earlier revisions. */
interface History {
  kind: string
  numberOf(revision: JsonObject): number
  templateOf(revision: JsonObject): JsonObject
  restore(revision: JsonObject, live: JsonObject): Write
}

const TEMPLATE = ['spec', 'template']
const ANNOTATIONS = ['metadata', 'annotations']
const CHANGE_CAUSE = 'kubernetes.io/change-cause'
const OBSERVE_TIMEOUT_MS = 5000

const REPLICA_SETS: History = {
  kind: 'ReplicaSet',
  numberOf: revision => Number(textAt(revision, ...ANNOTATIONS, 'deployment.kubernetes.io/revision') ?? 0),
  templateOf: revision => without(objectAt(revision, ...TEMPLATE), [['metadata', 'labels', 'pod-template-hash']]),
  restore(revision, live) {
    // The controller copies the cause to the revision, so the newer one must not stay.
    const cause = dig(revision, ...ANNOTATIONS, CHANGE_CAUSE)
    const annotations = withValue(objectAt(live, ...ANNOTATIONS), [CHANGE_CAUSE], cause)
    const body = [
      { op: 'replace', path: '/spec/template', value: this.templateOf(revision) },
      { op: 'replace', path: '/metadata/annotations', value: annotations },
    ]
    return { verb: 'patch', type: 'json', body }
  },
}

const CONTROLLER_REVISIONS: History = {
  kind: 'ControllerRevision',
  numberOf: revision => numberAt(revision, 'revision') ?? 0,
  templateOf: revision => without(objectAt(revision, 'data', ...TEMPLATE), [['$patch']]),
  restore: revision => ({ verb: 'patch', type: 'strategic-merge', body: objectAt(revision, 'data') }),
}

export function historyOf(resource: Resource): History {
  if (isKind(resource, 'apps', 'Deployment')) return REPLICA_SETS
  if (isKind(resource, 'apps', 'DaemonSet')) return CONTROLLER_REVISIONS
  throw new InputError(
    `Cannot perform rollback on resource of kind ${resource.kind}. Name a Deployment or a DaemonSet.`,
  )
}

/** Puts back a workload's previous pod template. */
export async function rollBack(cluster: Cluster, target: Target): Promise<Rollback> {
  const history = historyOf(target.resource)
  let previous: JsonObject | undefined
  let write: Write | undefined
  const change = await readThenWrite(cluster, target, async (found, unconfirmed) => {
    const live = mustExist(target, found)
    // After a lost answer, choosing afresh could roll back the rollback.
    if (!unconfirmed) previous = await previousRevision(cluster, target, live, history)
    return (write = previous && history.restore(previous, live))
  })
  if (change.changed) await awaitObserved(cluster, change)
  return { ...change, patch: write?.body }
}

/** The newest revision that differs from the object. Numbers alone would mislead while the controller lags. */
async function previousRevision(
  cluster: Cluster,
  { namespace }: Target,
  live: JsonObject,
  history: History,
): Promise<JsonObject | undefined> {
  const labelSelector = selectorText(objectAt(live, 'spec', 'selector'))
  const resource = await cluster.require('apps/v1', history.kind)
  const labelled = await cluster.store.list(resource, { namespace, labelSelector })
  const isOwn = (revision: JsonObject): boolean =>
    objectsAt(revision, 'metadata', 'ownerReferences').some(({ uid }) => uid === uidOf(live))
  // Older servers write a null timestamp into a template.
  const bare = (template: JsonObject): JsonObject => without(template, [['metadata', 'creationTimestamp']])
  const differs = (revision: JsonObject): boolean =>
    !isDeepStrictEqual(bare(history.templateOf(revision)), bare(objectAt(live, ...TEMPLATE)))
  return sortBy(labelled.filter(isOwn), revision => history.numberOf(revision)).findLast(differs)
}

/** The controller numbers the new revision a moment later, and the next task may well read that number. */
async function awaitObserved(cluster: Cluster, { target, after }: Change): Promise<void> {
  if (cluster.dryRun) return
  const generation = numberAt(after, 'metadata', 'generation') ?? 0
  const isObserved = (object: JsonObject | undefined): boolean =>
    !object || (numberAt(object, 'status', 'observedGeneration') ?? 0) >= generation
  // The rollback is stored, even if this wait fails.
  await waitForObject(cluster, target, isObserved, OBSERVE_TIMEOUT_MS).catch(() => cluster.signal.throwIfAborted())
}
