import type { Cluster } from '../../kube/cluster.js'
import { groupOf } from '../../kube/object/resource.js'
import { textAt, type JsonObject } from '../../values/json.js'
import { withModernGroup } from './legacy-kinds.js'
import { asRbac, withNamesOnly } from './legacy-roles.js'
import { asNamespace } from './projects.js'

/** Converts a manifest to an API that the cluster serves: on plain Kubernetes a project is a Namespace, and roles are RBAC's. */
export async function toServedApi(cluster: Cluster, given: JsonObject, namespace: string): Promise<JsonObject> {
  const manifest = given.apiVersion ? withModernGroup(given) : given
  const [apiVersion = '', kind = ''] = [textAt(manifest, 'apiVersion'), textAt(manifest, 'kind')]
  const name = `${kind}.${groupOf(apiVersion)}`
  if (/^Project(Request)?\.project\.openshift\.io$/.test(name))
    return (await cluster.find(apiVersion, kind)) ? manifest : asNamespace(manifest)
  if (!/^(Cluster)?Role(Binding)?\.authorization\.openshift\.io$/.test(name)) return manifest
  const convert = (await cluster.find(apiVersion, kind)) ? withNamesOnly : asRbac
  return convert(manifest, textAt(manifest, 'metadata', 'namespace') || namespace)
}
