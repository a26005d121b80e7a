import groupBy from 'lodash/groupBy.js'
import uniq from 'lodash/uniq.js'
import { objectsAt, textAt, type JsonObject } from '../../values/json.js'
import { AGGREGATED } from '../client/api-lists.js'
import type { Cluster } from '../cluster.js'
import { ignoreStatus } from '../object/errors.js'
import { isCrd, type Resource } from '../object/resource.js'
import { notServed, type Answer, type Request } from './request.js'

/** The CRDs that check mode would have made, changed or deleted, by name. */
const wouldBeCrds = ({ overlay, wouldBeKinds }: Cluster): string[] =>
  uniq([
    ...wouldBeKinds.map(({ plural, group }) => `${plural}.${group}`),
    ...(overlay?.all() ?? []).flatMap(({ target }) => (isCrd(target.resource) ? [target.name] : [])),
  ])

export const versionOfApi = ({ apiVersion }: Resource): string => apiVersion.replace(/.*\//, '')

/** The server's lists of APIs, with those CRDs' kinds as they would be. Undefined where they alter nothing. */
export async function wouldBeDiscovery(cluster: Cluster, request: Request): Promise<Answer | undefined> {
  const crds = wouldBeCrds(cluster)
  const groups = uniq(crds.map(name => name.replace(/^[^.]*\./, '')))
  const [, root, group, version] = request.path.split('/')
  if (root !== 'apis' || !(group ? groups.includes(group) : groups.length)) return undefined

  if (version) {
    const served = await cluster.api.json({ path: request.path }).catch(ignoreStatus(404))
    const isKept = (entry: JsonObject): boolean => !crds.includes(`${textAt(entry, 'name')?.split('/')[0]}.${group}`)
    const added = cluster.wouldBeKinds.filter(each => each.apiVersion === request.apiVersion)
    const resources = [...objectsAt(served, 'resources').filter(isKept), ...added.flatMap(plainEntries)]
    if (resources.length === 0) throw notServed()
    return { json: { kind: 'APIResourceList', apiVersion: 'v1', groupVersion: request.apiVersion, resources } }
  }
  if (!group && request.headers.accept?.includes('v=v2;as=APIGroupDiscoveryList')) {
    const list = await cluster.api.json({ path: '/apis', accept: AGGREGATED })
    if (list.items) {
      const items = withGroups(objectsAt(list, 'items'), groups, (name, served) =>
        aggregatedGroup(name, served, cluster.wouldBeKinds, crds),
      )
      return { json: { ...list, items }, contentType: AGGREGATED.split(',')[0] }
    }
  }
  const [list, kinds] = await Promise.all([cluster.api.json({ path: '/apis' }), cluster.servedKinds()])
  const current = kinds.filter(
    each => cluster.wouldBeKinds.includes(each) || !crds.includes(`${each.plural}.${each.group}`),
  )
  const all = withGroups(objectsAt(list, 'groups'), groups, name => plainGroup(name, current))
  if (!group) return { json: { ...list, groups: all } }
  const found = all.find(each => each.name === group)
  if (!found) throw notServed()
  return { json: { kind: 'APIGroup', apiVersion: 'v1', ...found } }
}

/** Each of the named groups is made afresh, and left out if it has no version left. */
function withGroups(
  served: JsonObject[],
  names: string[],
  make: (name: string, served: JsonObject | undefined) => JsonObject,
): JsonObject[] {
  const byName = new Map(served.map(each => [textAt(each, 'name') ?? textAt(each, 'metadata', 'name'), each]))
  for (const name of names) byName.set(name, make(name, byName.get(name)))
  return [...byName.values()].filter(each => objectsAt(each, 'versions').length > 0)
}

/** As Kubernetes ranks them: stable before beta before alpha, and then the newest first. */
function byPreference(versions: string[]): string[] {
  const rank = (version: string): number => {
    const [, major, stage = '', minor = 0] = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(version) ?? []
    return major ? (['alpha', 'beta', ''].indexOf(stage) + 1) * 1e8 + Number(major) * 1e4 + Number(minor) : 0
  }
  return uniq(versions).sort((a, b) => rank(b) - rank(a) || a.localeCompare(b))
}

function plainGroup(name: string, kinds: Resource[]): JsonObject {
  const versions = byPreference(kinds.filter(each => each.group === name).map(versionOfApi)).map(version => ({
    groupVersion: `${name}/${version}`,
    version,
  }))
  return { name, versions, preferredVersion: versions[0] }
}

const SUBRESOURCE_VERBS = ['get', 'patch', 'update']
const SCALE = { group: 'autoscaling', version: 'v1', kind: 'Scale' }

function plainEntries({ plural, kind, aliases, namespaced, verbs, subresources }: Resource): JsonObject[] {
  const children = subresources.map(name => ({
    name: `${plural}/${name}`,
    namespaced,
    verbs: SUBRESOURCE_VERBS,
    ...(name === 'scale' ? SCALE : { kind }),
  }))
  return [{ name: plural, singularName: kind.toLowerCase(), shortNames: aliases, namespaced, kind, verbs }, ...children]
}

function aggregatedGroup(name: string, served: JsonObject | undefined, kinds: Resource[], crds: string[]): JsonObject {
  const old = groupBy(objectsAt(served, 'versions'), 'version')
  const added = groupBy(
    kinds.filter(each => each.group === name),
    versionOfApi,
  )
  const isKept = (entry: JsonObject): boolean => !crds.includes(`${textAt(entry, 'resource')}.${name}`)
  const versions = byPreference(Object.keys({ ...old, ...added })).map(version => ({
    version,
    freshness: 'Current',
    resources: [...objectsAt(old[version]?.[0], 'resources').filter(isKept), ...(added[version] ?? []).map(entryOf)],
  }))
  return { metadata: { name }, versions: versions.filter(each => each.resources.length > 0) }
}

function entryOf(resource: Resource): JsonObject {
  const { group, plural, kind, aliases, namespaced, verbs, subresources } = resource
  const responseKind = { group, version: versionOfApi(resource), kind }
  return {
    resource: plural,
    responseKind,
    scope: namespaced ? 'Namespaced' : 'Cluster',
    singularResource: kind.toLowerCase(),
    shortNames: aliases,
    verbs,
    subresources: subresources.map(subresource => ({
      subresource,
      responseKind: subresource === 'scale' ? SCALE : responseKind,
      verbs: SUBRESOURCE_VERBS,
    })),
  }
}
