import { listAt, objectAt, objectsAt, textAt, type JsonObject } from '../../values/json.js'
import type { Resource } from './resource.js'

/** What a CustomResourceDefinition makes the server serve. */
export function resourcesOfCrd(crd: JsonObject): Resource[] {
  const group = textAt(crd, 'spec', 'group') ?? ''
  const names = objectAt(crd, 'spec', 'names')
  return objectsAt(crd, 'spec', 'versions')
    .filter(version => version.served === true)
    .map(version => ({
      apiVersion: `${group}/${textAt(version, 'name')}`,
      group,
      kind: textAt(names, 'kind') ?? '',
      plural: textAt(names, 'plural') ?? '',
      aliases: [names.singular, ...listAt(names, 'shortNames')].filter(name => typeof name === 'string'),
      namespaced: textAt(crd, 'spec', 'scope') === 'Namespaced',
      verbs: ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete'],
      subresources: Object.keys(objectAt(version, 'subresources')),
    }))
}
