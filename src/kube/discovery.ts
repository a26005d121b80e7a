import uniqBy from 'lodash/uniqBy.js'
import { InputError } from '../values/input-error.js'
import { listAt, objectsAt, textAt, type JsonObject } from '../values/json.js'
import type { Api } from './api.js'
import { hasStatus } from './errors.js'
import { apiPath, groupOf, type Resource } from './resource.js'

const AGGREGATED = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json'

/** What one cluster serves: fetched on demand, kept for the run, and fetched again on a miss. */
export class Discovery {
  private readonly versions = new Map<string, Promise<Resource[]>>()
  /** Names that were found in another group than the one asked for. */
  private readonly moved = new Map<string, string>()

  /**
   * Finds a kind by any of its names, in any letter case. A bare version such as `v1` matches that version of any
   * group, as in kubernetes.core, and no version at all matches the preferred one.
   */
  async find(api: Api, apiVersion: string | undefined, name: string): Promise<Resource | undefined> {
    const question = `${apiVersion ?? ''} ${name}`
    const direct = await this.findIn(api, this.moved.get(question) ?? apiVersion ?? 'v1', name)
    if (direct || apiVersion?.includes('/')) return direct

    const everything = await fetchAllGroups(api, apiVersion)
    const candidates = everything.filter(resource => !apiVersion || resource.apiVersion.endsWith(`/${apiVersion}`))
    const [first, ...others] = uniqBy(matching(candidates, name), resource => resource.group)
    if (first && apiVersion && others.length) {
      const versions = [first, ...others].map(resource => resource.apiVersion).join(', ')
      throw new InputError(`More than one API serves ${name}. Give its API version, one of: ${versions}.`)
    }
    if (first) this.moved.set(question, first.apiVersion)
    return first && this.findIn(api, first.apiVersion, first.kind)
  }

  /** All that one API version serves. */
  served(api: Api, apiVersion: string): Promise<Resource[]> {
    // The request under way may be another user's, whose failure says nothing of ours.
    const shared = this.versions.get(apiVersion)
    if (shared) return shared.catch(() => fetchVersion(api, apiVersion))
    const resources = fetchVersion(api, apiVersion)
    this.versions.set(apiVersion, resources)
    resources.catch(() => this.versions.delete(apiVersion))
    return resources
  }

  forget(group: string): void {
    for (const apiVersion of this.versions.keys()) if (groupOf(apiVersion) === group) this.versions.delete(apiVersion)
  }

  private async findIn(api: Api, apiVersion: string, name: string): Promise<Resource | undefined> {
    const cached = this.versions.has(apiVersion)
    const [found] = matching(await this.served(api, apiVersion), name)
    // No CRD can add to the core group.
    if (found || !cached || !groupOf(apiVersion)) return found
    this.versions.delete(apiVersion)
    return this.findIn(api, apiVersion, name)
  }
}

export function matching(resources: Resource[], name: string): Resource[] {
  const exact = resources.filter(resource => resource.kind === name)
  if (exact.length) {
    // OpenShift serves Template twice; `processedtemplates` stores nothing.
    return exact.toSorted((a, b) => Number(b.verbs.includes('get')) - Number(a.verbs.includes('get')))
  }
  const lower = name.toLowerCase()
  const namesOf = ({ kind, plural, aliases }: Resource): string[] => [kind.toLowerCase(), plural, ...aliases]
  const goesBy = (resource: Resource): boolean =>
    namesOf(resource).some(each => each === lower || `${each}.${resource.group}` === lower)
  return resources.filter(resource => resource.plural !== 'processedtemplates' && goesBy(resource))
}

const words = (entry: JsonObject, key: string): string[] => listAt(entry, key).filter(item => typeof item === 'string')

async function fetchVersion(api: Api, apiVersion: string): Promise<Resource[]> {
  const list = await api.json({ path: apiPath(apiVersion) }).catch((error: unknown) => {
    if (hasStatus(error, 404)) return {}
    throw error
  })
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

/** Every group's resources, preferred versions first. */
async function fetchAllGroups(api: Api, version: string | undefined): Promise<Resource[]> {
  const answer = await api.json({ path: '/apis', accept: AGGREGATED })
  if (answer.kind === 'APIGroupList') {
    // Before Kubernetes 1.30 each version is a request of its own.
    const versions = objectsAt(answer, 'groups').flatMap(group => objectsAt(group, 'versions'))
    const wanted = versions.filter(each => !version || each.version === version)
    return (await Promise.all(wanted.map(each => fetchVersion(api, textAt(each, 'groupVersion') ?? '')))).flat()
  }
  return objectsAt(answer, 'items').flatMap(item => {
    const group = textAt(item, 'metadata', 'name') ?? ''
    return objectsAt(item, 'versions').flatMap(each =>
      objectsAt(each, 'resources').map(entry => ({
        apiVersion: `${group}/${textAt(each, 'version')}`,
        group,
        kind: textAt(entry, 'responseKind', 'kind') ?? '',
        plural: textAt(entry, 'resource') ?? '',
        aliases: words(entry, 'shortNames'),
        namespaced: entry.scope === 'Namespaced',
        verbs: words(entry, 'verbs'),
        subresources: [],
      })),
    )
  })
}
