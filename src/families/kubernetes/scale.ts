import type { Write } from '../../kube/client/store.js'
import type { Cluster } from '../../kube/cluster.js'
import type { Change } from '../../kube/object/change.js'
import { unlessForbidden } from '../../kube/object/errors.js'
import { VERSION, describe, isKind, versionOf, type Resource, type Target } from '../../kube/object/resource.js'
import { readThenWrite } from '../../kube/write/read-then-write.js'
import { InputError } from '../../values/input-error.js'
import { withValue, type Path } from '../../values/json-edit.js'
import { dig, numberAt, objectsAt, textAt, type Json, type JsonObject } from '../../values/json.js'
import { mustExist } from './select.js'

/** What must hold of an object for it to be scaled. */
export interface Preconditions {
  currentReplicas?: number
  resourceVersion?: string
}

export interface Scaling extends Change {
  /** The precondition that did not hold, if that is why nothing was done. */
  unmet?: string
}

const REPLICAS = ['spec', 'replicas']

export const isJob = (resource: Resource): boolean => isKind(resource, 'batch', 'Job')

/** Sets an object's replicas through its scale subresource, or a Job's parallelism. */
export async function scale(
  cluster: Cluster,
  target: Target,
  replicas: number,
  preconditions: Preconditions = {},
): Promise<Scaling> {
  const { resource } = target
  let unmet: string | undefined
  const change = await readThenWrite(cluster, target, async found => {
    const live = mustExist(target, found)
    const path = await countPath(cluster, resource, live)
    const count = numberAt(live, ...path)
    // The server has not applied the defaults of a CRD that is only forecast.
    const mayHaveDefault = cluster.wouldBeKinds.some(kind => isKind(kind, resource.group, resource.kind))
    if (count === undefined && mayHaveDefault) cluster.cannotForecast()
    else if (count === undefined) {
      throw new InputError(
        `Failed to retrieve the available count for ${describe(target)}: it has no ${path.join('.')}.`,
      )
    }
    unmet = unmetOf(preconditions, count, live)
    if (unmet || count === replicas) return undefined
    if (isJob(resource)) return { verb: 'patch', type: 'merge', body: withValue({}, path, replicas) }
    if (resource.subresources.includes('scale')) return scaleWrite(live, path, replicas)
    throw new InputError(
      `Cannot perform scale on resource of kind ${resource.kind}: it has no scale subresource. Set the field with k8s.`,
    )
  })
  return change.changed ? change : { ...change, unmet }
}

function unmetOf(
  { currentReplicas, resourceVersion }: Preconditions,
  count: number | undefined,
  live: JsonObject,
): string | undefined {
  const version = versionOf(live)
  if (resourceVersion && resourceVersion !== version)
    return `expected resource version ${resourceVersion} does not match with actual ${version ?? 'none'}`
  if (currentReplicas !== undefined && count !== undefined && currentReplicas !== count)
    return `current replicas ${currentReplicas} does not match with actual ${count}`
  return undefined
}

function scaleWrite(live: JsonObject, path: Path, replicas: number): Write {
  // A Scale leaves out a count of zero.
  const outcome = (view: Json): JsonObject =>
    withValue(withValue(live, path, dig(view, ...REPLICAS) ?? 0), VERSION, dig(view, ...VERSION))
  return { verb: 'patch', type: 'merge', body: { spec: { replicas } }, through: { subresource: 'scale', outcome } }
}

/** Where an object keeps its count. A CRD may choose the place, and is asked only if the usual one is empty. */
async function countPath(cluster: Cluster, resource: Resource, live: JsonObject): Promise<Path> {
  if (isJob(resource)) return ['spec', 'parallelism']
  if (numberAt(live, ...REPLICAS) !== undefined || !resource.subresources.includes('scale')) return REPLICAS
  const crds = await cluster.require('apiextensions.k8s.io/v1', 'CustomResourceDefinition')
  const crd = await cluster.store
    .get({ resource: crds, name: `${resource.plural}.${resource.group}` })
    .catch(unlessForbidden)
  const version = objectsAt(crd, 'spec', 'versions').find(({ name }) => name === resource.apiVersion.split('/')[1])
  return textAt(version, 'subresources', 'scale', 'specReplicasPath')?.split('.').slice(1) ?? REPLICAS
}
