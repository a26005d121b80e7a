import type { Selection } from '../../kube/client/store.js'
import type { Cluster } from '../../kube/cluster.js'
import { ApiError } from '../../kube/object/errors.js'
import { requireNamespace } from '../../kube/object/manifests.js'
import type { Resource, Target } from '../../kube/object/resource.js'
import { fieldMatcher, labelMatcher } from '../../kube/object/selector.js'
import type { JsonObject } from '../../values/json.js'

/** The objects that a name and selectors pick out together. A name needs only the right to get that object. */
export async function select(
  cluster: Cluster,
  resource: Resource,
  { name, ...selection }: Selection & { name?: string },
): Promise<JsonObject[]> {
  if (!name) return cluster.store.list(resource, selection)
  const target = { resource, namespace: selection.namespace, name }
  requireNamespace(target)
  const object = await cluster.store.get(target)
  const found = object ? [object] : []
  return found.filter(labelMatcher(selection.labelSelector)).filter(fieldMatcher(selection.fieldSelector))
}

/** For a verb that alters an object and never creates one. */
export function mustExist({ resource, name }: Target, live: JsonObject | undefined): JsonObject {
  if (live) return live
  throw new ApiError(404, { reason: 'NotFound', message: `${resource.plural} "${name}" not found` })
}
