import type { Selection } from '../../kube/client/store.js'
import type { Cluster } from '../../kube/cluster.js'
import { describe, type Resource } from '../../kube/object/resource.js'
import { nameSelector } from '../../kube/object/selector.js'
import { awaitAllReady, awaitReady, type WaitOptions } from '../../kube/wait/ready.js'
import type { JsonObject } from '../../values/json.js'

/** Reads the objects that a name or a selection picks; with `wait`, once there are some and all are ready. */
export async function readObjects(
  cluster: Cluster,
  resource: Resource,
  { name = '', ...given }: Selection & { name?: string },
  wait?: WaitOptions,
): Promise<{ objects: JsonObject[]; failure?: string }> {
  const namespace = (resource.namespaced && given.namespace) || undefined
  const target = { resource, namespace, name }
  const isAddress = name && (namespace || !resource.namespaced)
  const fieldSelector = [given.fieldSelector, name && nameSelector(name)].filter(Boolean).join(',')
  const selection = { ...given, namespace, fieldSelector }
  if (!wait) {
    const found = await (isAddress ? cluster.store.get(target) : cluster.store.list(resource, selection))
    return { objects: [found ?? []].flat() }
  }

  const { objects, duration, failure } = await (isAddress
    ? awaitReady(cluster, target, wait)
    : awaitAllReady(cluster, resource, selection, wait))
  if (!failure) return { objects }
  if (objects.length) {
    const headline = `Failed to gather information about ${resource.kind}(s) even after waiting for ${duration} seconds.`
    return { objects, failure: `${headline} ${failure}` }
  }
  cluster.warn(`No ${describe(target)} was found within ${duration} s.`)
  return { objects }
}
