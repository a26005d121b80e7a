import { listAt, objectsAt, textAt, type JsonObject } from '../../values/json.js'
import { groupOf, type Resource } from '../object/resource.js'

/** Asks /apis for every group's kinds at once. Servers before 1.30 answer with the groups alone. */
export const AGGREGATED = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json'

/** One version of a group that the server has registered. */
export interface ListedApi {
  apiVersion: string
  /** Missing where the list does not say, or says that its word is stale. */
  resources?: Resource[]
}

const words = (entry: JsonObject, key: string): string[] => listAt(entry, key).filter(item => typeof item === 'string')

/** The answer of /apis, preferred versions first. */
export function readApiList(answer: JsonObject): ListedApi[] {
  const plain = objectsAt(answer, 'groups').flatMap(group => objectsAt(group, 'versions'))
  const aggregated = objectsAt(answer, 'items').flatMap(item => {
    const group = textAt(item, 'metadata', 'name') ?? ''
    return objectsAt(item, 'versions').map(each => {
      const apiVersion = `${group}/${textAt(each, 'version')}`
      const resources = objectsAt(each, 'resources').map(entry => ({
        apiVersion,
        group,
        kind: textAt(entry, 'responseKind', 'kind') ?? '',
        plural: textAt(entry, 'resource') ?? '',
        aliases: words(entry, 'shortNames'),
        namespaced: entry.scope === 'Namespaced',
        verbs: words(entry, 'verbs'),
        subresources: [],
      }))
      return each.freshness === 'Stale' ? { apiVersion } : { apiVersion, resources }
    })
  })
  return [...plain.map(each => ({ apiVersion: textAt(each, 'groupVersion') ?? '' })), ...aggregated]
}

/** The answer of one API version, such as /apis/apps/v1. */
export function readResourceList(apiVersion: string, list: JsonObject): Resource[] {
  const entries = objectsAt(list, 'resources').map(entry => ({ entry, path: (textAt(entry, 'name') ?? '').split('/') }))
  return entries
    .filter(({ path }) => path.length === 1)
    .map(({ entry, path: [plural = ''] }) => ({
      apiVersion,
      group: groupOf(apiVersion),
      kind: textAt(entry, 'kind') ?? '',
      plural,
      aliases: [textAt(entry, 'singularName') ?? '', ...words(entry, 'shortNames')].filter(Boolean),
      namespaced: entry.namespaced === true,
      verbs: words(entry, 'verbs'),
      subresources: entries.flatMap(({ path: [parent, child] }) => (parent === plural && child ? [child] : [])),
    }))
}
