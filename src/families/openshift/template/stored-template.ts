import type { Cluster } from '../../../kube/cluster.js'
import { nameOf } from '../../../kube/object/resource.js'
import { InputError } from '../../../values/input-error.js'
import type { JsonObject } from '../../../values/json.js'
import { suggest } from '../../../values/suggest.js'
import { TEMPLATE_API } from './template.js'

/** On a cluster that does not serve Templates, there are none. */
export async function getStoredTemplate(
  cluster: Cluster,
  namespace: string,
  name: string,
): Promise<JsonObject | undefined> {
  const resource = await cluster.find(TEMPLATE_API, 'Template')
  return resource && cluster.store.get({ resource, namespace, name })
}

export async function listStoredTemplates(cluster: Cluster, namespace: string): Promise<JsonObject[]> {
  const resource = await cluster.find(TEMPLATE_API, 'Template')
  return resource ? cluster.store.list(resource, { namespace }) : []
}

/** Takes oc's spellings: `name`, `namespace//name` and `template/name`. */
export async function requireStoredTemplate(
  cluster: Cluster,
  ownNamespace: string,
  spelling: string,
): Promise<JsonObject> {
  const [, namespace = ownNamespace, name = spelling] =
    /^(?:([^/]+)\/(?=.*\/))?(?:(?:templates?)?\/)?([^/]+)$/.exec(spelling) ?? []
  const template = await getStoredTemplate(cluster, namespace, name)
  if (template) return template
  const others = await listStoredTemplates(cluster, namespace).catch(() => [])
  const advice = suggest(name, others.map(nameOf)) || " Store it first, or give it as 'content' or 'src'."
  throw new InputError(`The Template "${name}" was not found in the namespace ${namespace}.${advice}`)
}
