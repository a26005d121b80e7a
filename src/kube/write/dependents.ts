import { isDeepStrictEqual } from 'node:util'
import { messageOf } from '../../values/input-error.js'
import { dig, objectAt, objectsAt, type Json, type JsonObject } from '../../values/json.js'
import type { Cluster } from '../cluster.js'
import { unlessForbidden } from '../object/errors.js'
import { describe, isTerminating, isKind, nameOf, targetOf, uidOf, type Target } from '../object/resource.js'
import { waitForObject } from '../wait/until.js'
import { readThenWrite } from './read-then-write.js'
import { remove } from './remove.js'

/** What becomes of the objects that an object owns, while it is deleted and created again. */
export interface Dependents {
  propagationPolicy: 'Background' | 'Orphan'
  /** Before the deletion. */
  orphan(): Promise<void>
  /** Once the old object has gone. */
  deleteBlockers(): Promise<void>
  /** With the new object, or the old one if it could not be deleted. */
  adoptBy(owner: JsonObject): Promise<void>
}

interface Dependent {
  target: Target
  reference: JsonObject
}

/** Their controllers create pods, builds or endpoints, which would run on beside those of the new object. */
const CASCADING = new Set([
  'Deployment.apps',
  'ReplicaSet.apps',
  'DaemonSet.apps',
  'Job.batch',
  'CronJob.batch',
  'ReplicationController.',
  'Pod.',
  'Service.',
  'DeploymentConfig.apps.openshift.io',
  'BuildConfig.build.openshift.io',
])

/** No request finds an object's dependents, so these are the kinds that are looked through. */
const DEPENDENT_KINDS = [
  ['v1', 'PersistentVolumeClaim'],
  ['v1', 'Secret'],
  ['v1', 'ConfigMap'],
  ['v1', 'Service'],
  ['apps/v1', 'StatefulSet'],
  ['apps/v1', 'Deployment'],
] as const

const CONTROLLER_TIMEOUT_MS = 10_000
const NOTHING = (): Promise<void> => Promise.resolve()

/** A StatefulSet's controller that is still at work could mark a claim as owned just after it was orphaned. */
export async function awaitController(cluster: Cluster, target: Target): Promise<void> {
  if (!isKind(target.resource, 'apps', 'StatefulSet')) return
  const isObserved = (set: JsonObject | undefined): boolean =>
    dig(set, 'status', 'observedGeneration') === dig(set, 'metadata', 'generation')
  await waitForObject(cluster, target, isObserved, CONTROLLER_TIMEOUT_MS)
}

export async function planDependents(
  cluster: Cluster,
  target: Target,
  old: JsonObject,
  replacement: JsonObject,
): Promise<Dependents> {
  const { kind, group } = target.resource
  const cascades = CASCADING.has(`${kind}.${group}`)
  const propagationPolicy = cascades ? 'Background' : 'Orphan'
  const plain: Dependents = { propagationPolicy, orphan: NOTHING, deleteBlockers: NOTHING, adoptBy: NOTHING }
  if (cluster.dryRun || !target.namespace) return plain
  if (isKind(target.resource, 'apps', 'StatefulSet'))
    return { ...plain, deleteBlockers: await planStatefulSet(cluster, target, old, replacement) }

  const found = await Promise.all(
    DEPENDENT_KINDS.map(([version, each]) => dependentsOf(cluster, target, old, version, each)),
  )
  const kept = found.flat().filter(each => !isCreatedAgain(target, each))
  return {
    ...plain,
    async orphan() {
      for (const each of cascades ? kept : []) await setOwner(cluster, each, undefined)
    },
    async adoptBy(owner) {
      for (const each of kept)
        await setOwner(cluster, each, owner).catch((error: unknown) =>
          cluster.warn(
            `${describe(each.target)} is kept, but no longer owned by ${describe(target)}: ${messageOf(error)}`,
          ),
        )
    },
  }
}

/** A pod's ephemeral claim, and the certificate that OpenShift gives a Service, work only for their first owner. */
const isCreatedAgain = ({ resource: owner }: Target, { target: { resource }, reference }: Dependent): boolean =>
  owner.kind === 'Pod'
    ? resource.kind === 'PersistentVolumeClaim' && reference.controller === true
    : isKind(owner, '', 'Service') && resource.kind === 'Secret'

/** The new set adopts the claims by itself, and the pods too unless they do not fit it. Those would block it by name. */
async function planStatefulSet(
  cluster: Cluster,
  target: Target,
  old: JsonObject,
  replacement: JsonObject,
): Promise<Dependents['deleteBlockers']> {
  const fixedInPods = (set: JsonObject): Json => [
    objectAt(set, 'spec', 'selector'),
    dig(set, 'spec', 'serviceName') ?? '',
    objectsAt(set, 'spec', 'volumeClaimTemplates').map(nameOf),
  ]
  if (isDeepStrictEqual(fixedInPods(old), fixedInPods(replacement))) return NOTHING
  const pods = await dependentsOf(cluster, target, old, 'v1', 'Pod')
  return async () => {
    for (const pod of pods) await remove(cluster, pod.target)
  }
}

async function dependentsOf(
  cluster: Cluster,
  { namespace }: Target,
  owner: JsonObject,
  apiVersion: string,
  kind: string,
): Promise<Dependent[]> {
  const resource = await cluster.require(apiVersion, kind)
  const objects = (await cluster.store.list(resource, { namespace }).catch(unlessForbidden)) ?? []
  return objects.flatMap(object => {
    const reference = ownersOf(object).find(each => each.uid === uidOf(owner))
    return reference ? [{ target: targetOf(resource, object), reference }] : []
  })
}

const ownersOf = (object: JsonObject): JsonObject[] => objectsAt(object, 'metadata', 'ownerReferences')

/** Puts `owner` in the old one's place. An operator may have done so already. */
async function setOwner(
  cluster: Cluster,
  { target, reference }: Dependent,
  owner: JsonObject | undefined,
): Promise<void> {
  await readThenWrite(cluster, target, live => {
    if (!live || isTerminating(live) || (owner && ownersOf(live).some(each => each.uid === uidOf(owner))))
      return undefined
    const others = ownersOf(live).filter(each => each.uid !== reference.uid)
    const ownerReferences = owner ? [...others, { ...reference, uid: uidOf(owner) }] : others
    return { verb: 'patch', type: 'merge', body: { metadata: { ownerReferences } } }
  })
}
