import uniqBy from 'lodash/uniqBy.js'
import { InputError, messageOf } from '../../values/input-error.js'
import { objectAt, parseJson, type JsonObject } from '../../values/json.js'
import { ApiError, ConnectionError, hasStatus, hasTimedOut, isTransient } from '../object/errors.js'
import { apiPath, groupOf, type Resource } from '../object/resource.js'
import { AGGREGATED, readApiList, readResourceList, type ListedApi } from './api-lists.js'
import type { Api } from './api.js'
import { retrying } from './retry.js'

/** How long one group may take when all are asked. The one that hangs is seldom the one that is wanted. */
const GROUP_TIMEOUT_MS = 5000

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

    const listed = (await fetchApiList(api)).filter(each => !apiVersion || each.apiVersion.endsWith(`/${apiVersion}`))
    const known = matching(
      listed.flatMap(each => each.resources ?? []),
      name,
    )
    const { resources, broken } = known.length ? { resources: known, broken: [] } : await resourcesOf(api, listed)
    const [first, ...others] = uniqBy(matching(resources, name), resource => resource.group)
    // A name such as widgets.example.com says which group it is in.
    const suspects = broken.filter(each => !name.includes('.') || name.toLowerCase().endsWith(`.${groupOf(each)}`))
    if (!first && suspects.length) {
      throw new InputError(
        `Cannot tell whether the cluster serves ${name}, since ${suspects.join(', ')} does not answer. ` +
          "Mend that API, or give the kind's group and version.",
      )
    }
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
    if (shared) return shared.catch((error: unknown) => (hasTimedOut(error) ? shared : fetchVersion(api, apiVersion)))
    const resources = fetchVersion(api, apiVersion)
    this.versions.set(apiVersion, resources)
    resources.catch(() => this.versions.delete(apiVersion))
    return resources
  }

  /** All that the cluster serves, as far as its groups answer. */
  async everything(api: Api): Promise<Resource[]> {
    const [core, { resources }] = await Promise.all([
      this.served(api, 'v1'),
      fetchApiList(api).then(listed => resourcesOf(api, listed)),
    ])
    return [...core, ...resources]
  }

  /** Each kind once, in its preferred version, and the API versions that do not answer. */
  async preferred(api: Api): Promise<{ resources: Resource[]; broken: string[] }> {
    const { resources, broken } = await resourcesOf(api, await fetchApiList(api))
    const all = [...(await this.served(api, 'v1')), ...resources]
    return { resources: uniqBy(all, ({ plural, group }) => `${plural}.${group}`), broken }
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

/** Whether the server itself says that it no longer serves a kind. */
export const isUnserved = async (api: Api, { apiVersion, plural }: Resource): Promise<boolean> =>
  !(await fetchVersion(api, apiVersion)).some(resource => resource.plural === plural)

/** Anything between here and the server can answer 404, so a version is missing only if the server's list lacks it. */
function fetchVersion(api: Api, apiVersion: string): Promise<Resource[]> {
  const path = apiPath(apiVersion)
  const unexplained = new ConnectionError(
    `The API ${apiVersion} is registered, but ${path} was not found (404). Check its APIService, and any gateway.`,
  )
  const attempt = async (): Promise<Resource[]> => {
    try {
      return readResourceList(apiVersion, expectList(path, await api.json({ path }), 'resources'))
    } catch (error) {
      if (!hasStatus(error, 404)) throw error
      if (apiVersion === 'v1') throw notAnApiServer(path, error.message)
    }
    if ((await fetchApiList(api, 'application/json')).some(each => each.apiVersion === apiVersion)) throw unexplained
    return []
  }
  // The list keeps a group for a moment after its last CRD has gone.
  return retrying(attempt, error => error === unexplained, api.options.signal)
}

async function fetchApiList(api: Api, accept = AGGREGATED): Promise<ListedApi[]> {
  const answer = await api.json({ path: '/apis', accept }).catch((error: unknown) => {
    throw hasStatus(error, 404) ? notAnApiServer('/apis', messageOf(error)) : error
  })
  return readApiList(expectList('/apis', answer, 'items' in answer ? 'items' : 'groups'))
}

function expectList(path: string, answer: JsonObject, key: string): JsonObject {
  if (key in answer || answer.kind) return answer
  throw notAnApiServer(path, 'its answer is no list of APIs')
}

const notAnApiServer = (path: string, reason: string): ConnectionError =>
  new ConnectionError(
    `No API server answered at ${path} (${reason}). Check the server's address, and any gateway in front of it.`,
  )

/** The kinds of these versions. Those that the list left open are asked, and `broken` names any that did not answer. */
async function resourcesOf(api: Api, listed: ListedApi[]): Promise<{ resources: Resource[]; broken: string[] }> {
  const broken: string[] = []
  const ask = async (apiVersion: string): Promise<Resource[]> => {
    const deadline = AbortSignal.timeout(GROUP_TIMEOUT_MS)
    const signal = AbortSignal.any([deadline, ...(api.options.signal ? [api.options.signal] : [])])
    try {
      const text = await retrying(
        () => api.with({ signal }).once({ path: apiPath(apiVersion) }),
        error => isTransient(error) && !hasStatus(error, 503),
        signal,
      )
      return readResourceList(apiVersion, objectAt(parseJson(text)))
    } catch (error) {
      if (!(error instanceof ApiError) && !deadline.aborted) throw error
      broken.push(apiVersion)
      return []
    }
  }
  const lists = await Promise.all(listed.map(async each => each.resources ?? ask(each.apiVersion)))
  return { resources: lists.flat(), broken }
}
