import type { Cluster } from '../../kube/cluster.js'
import type { Change } from '../../kube/object/change.js'
import { unlessForbidden } from '../../kube/object/errors.js'
import type { Placed } from '../../kube/object/manifests.js'
import type { Target } from '../../kube/object/resource.js'
import type { ConvergeOptions } from '../../kube/write/converge.js'
import { convergeProject, isProject } from '../../kube/write/project.js'
import { remove } from '../../kube/write/remove.js'
import { without, withoutNulls } from '../../values/json-edit.js'
import { dig, objectAt, type JsonObject } from '../../values/json.js'

export const DISPLAY_NAME = 'openshift.io/display-name'
export const DESCRIPTION = 'openshift.io/description'
export const NODE_SELECTOR = 'openshift.io/node-selector'

/** Without `spec`: it holds only OpenShift's finalizer, which nothing else would ever clear. */
export function asNamespace(project: JsonObject): JsonObject {
  const annotations = {
    ...withoutNulls({ [DISPLAY_NAME]: project.displayName, [DESCRIPTION]: project.description }),
    ...objectAt(project, 'metadata', 'annotations'),
  }
  const metadata = { ...objectAt(project, 'metadata'), ...(Object.keys(annotations).length > 0 && { annotations }) }
  return { apiVersion: 'v1', kind: 'Namespace', metadata }
}

/** Like a get, but OpenShift answers an ordinary user with 403 for a Project that is missing. */
export function getVisible(cluster: Cluster, target: Target): Promise<JsonObject | undefined> {
  const read = cluster.store.get(target)
  return isProject(target.resource) ? read.catch(unlessForbidden) : read
}

/** Through OpenShift's own API, where a Project takes no annotation of ours, and so is patched and not applied. */
export async function ensureProject(
  cluster: Cluster,
  { target, manifest }: Placed,
  only?: ConvergeOptions['only'],
): Promise<Change> {
  const options: ConvergeOptions = { method: 'merge', mergeTypes: ['merge'], only }
  if (target.resource.kind !== 'Project') return convergeProject(cluster, target, manifest, options)
  const isVisible = await cluster.store.get(target).then(() => true, unlessForbidden)
  if (isVisible) return convergeProject(cluster, target, manifest, options)
  // The project will have to be requested, and a request has fields of its own for these two.
  const [displayName, description] = [DISPLAY_NAME, DESCRIPTION].map(key =>
    dig(manifest, 'metadata', 'annotations', key),
  )
  return convergeProject(cluster, target, { ...without(manifest, [['spec']]), displayName, description }, options)
}

/** Deletes as `oc delete` does, with what the object owns. A ProjectRequest stands for its Project. */
export async function removeObject(cluster: Cluster, given: Target): Promise<Change> {
  const options = { propagationPolicy: 'Background' }
  if (!isProject(given.resource)) return remove(cluster, given, options)
  const target = { ...given, resource: await cluster.require(given.resource.apiVersion, 'Project') }
  return (await getVisible(cluster, target)) ? remove(cluster, target, options) : { target, changed: false }
}
