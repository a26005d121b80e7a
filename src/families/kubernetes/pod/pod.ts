import { LiveStore } from '../../../kube/client/store.js'
import type { Cluster } from '../../../kube/cluster.js'
import { describe, type Target } from '../../../kube/object/resource.js'
import { InputError } from '../../../values/input-error.js'
import { objectsAt, textAt, type JsonObject } from '../../../values/json.js'

export async function podTarget(cluster: Cluster, namespace: string | undefined, name: string): Promise<Target> {
  return { resource: await cluster.require('v1', 'Pod'), namespace, name }
}

export const containerNames = (pod: JsonObject, list: 'containers' | 'initContainers' = 'containers'): string[] =>
  objectsAt(pod, 'spec', list).map(container => textAt(container, 'name') ?? '')

export const notFound = (target: Target): InputError => new InputError(`${describe(target)} not found.`)

export async function getExisting(cluster: Cluster, target: Target): Promise<JsonObject> {
  const object = await cluster.store.get(target)
  if (!object) throw notFound(target)
  return object
}

/** Whether only an earlier task in check mode created the object, so that nothing runs for it. */
export async function isOnlyForecast(cluster: Cluster, target: Target): Promise<boolean> {
  if (!cluster.dryRun || !(await cluster.store.get(target))) return false
  return !(await new LiveStore(cluster.api).get(target))
}
