// What it means that a cluster does not serve a kind.
import { InputError } from '../values/input-error.js'
import { matching } from './client/discovery.js'
import { nearMiss } from './client/near-miss.js'
import type { Cluster } from './cluster.js'
import { unlessForbidden } from './object/errors.js'
import type { Resource, Target } from './object/resource.js'

type Sought = Pick<Target, 'name' | 'namespace'>

/**
 * For a kind that is not served: says which served kind the task probably meant, if there is one. With `sought`, that
 * includes any kind of the same name that has such an object, or any object if no name is sought.
 */
export async function describeNearMiss(
  cluster: Cluster,
  apiVersion: string | undefined,
  kind: string,
  sought?: Sought,
): Promise<string | undefined> {
  const served = await cluster.servedKinds()
  let near = nearMiss(served, apiVersion, kind)
  for (const resource of sought && !near ? matching(served, kind) : []) {
    const { name, namespace } = sought ?? {}
    const found = name
      ? cluster.store.get({ resource, name, namespace })
      : cluster.store.list(resource, { namespace }).then(([first]) => first)
    if (await found.catch(unlessForbidden)) near ??= resource
  }
  const asked = [apiVersion, kind].filter(Boolean).join(' ')
  return near && `The cluster does not serve ${asked}, but it does serve ${near.apiVersion} ${near.kind}.`
}

/** As `Cluster.find`, for a deletion: a near miss is no proof that the object is absent, and fails. */
export async function findToDelete(
  cluster: Cluster,
  apiVersion: string | undefined,
  kind: string,
  sought?: Sought,
): Promise<Resource | undefined> {
  const resource = await cluster.find(apiVersion, kind)
  const hint = resource ? undefined : await describeNearMiss(cluster, apiVersion, kind, sought)
  if (!hint) return resource
  throw new InputError(`${hint} Correct the kind or its API version, or skip the task where it is not served.`)
}
