import { objectsAt, textAt, type Json, type JsonObject } from '../../values/json.js'
import { ConnectionError, hasStatus, type ApiError } from '../object/errors.js'
import { collectionPath, keyOf, objectPath, versionOf, type Resource, type Target } from '../object/resource.js'
import { ignoredSelectors } from '../object/selector.js'
import type { Api, ApiRequest } from './api.js'
import { isUnserved } from './discovery.js'
import { retrying } from './retry.js'

export type PatchType = 'strategic-merge' | 'merge' | 'json' | 'apply'

/** One request that alters an object. */
export type Write =
  | { verb: 'create' | 'replace'; body: JsonObject; query?: Record<string, string> }
  /** `evict` asks through a pod's eviction subresource, which honours disruption budgets. */
  | { verb: 'delete'; body: JsonObject; query?: Record<string, string>; evict?: boolean }
  | { verb: 'patch'; type: PatchType; body: Json; query?: Record<string, string>; through?: View }

/** A subresource, such as scale, that shows a part of an object in a shape of its own. */
export interface View {
  subresource: string
  /** The whole object, once the view reads like this. */
  outcome(view: Json): JsonObject
}

export interface Selection {
  /** All namespaces when not given. */
  namespace?: string
  labelSelector?: string
  fieldSelector?: string
}

/** The objects of a cluster: as they are, or as check mode forecasts them. */
export interface Store {
  get(target: Target): Promise<JsonObject | undefined>
  list(resource: Resource, selection: Selection): Promise<JsonObject[]>
  /** `read` is what the caller has just read of the object, if it has. */
  write(target: Target, write: Write, read?: { live: JsonObject | undefined }): Promise<JsonObject>
}

/** Prefetched objects, by `keyOf`. One that is missing is there as undefined. */
export type Snapshot = Map<string, JsonObject | undefined>

const FIELD_MANAGER = 'trueup'
const PAGE_SIZE = '500'

export class LiveStore implements Store {
  constructor(
    readonly api: Api,
    private readonly known?: Snapshot,
  ) {}

  async get(target: Target): Promise<JsonObject | undefined> {
    if (!target.name || !target.resource.verbs.includes('get')) return undefined
    if (!target.subresource && this.known?.has(keyOf(target))) return this.known.get(keyOf(target))
    return this.read({ path: objectPath(target) }, target)
  }

  async list(resource: Resource, selection: Selection): Promise<JsonObject[]> {
    return (await this.listWithVersion(resource, selection)).items
  }

  /** A list, with the version from which a watch can go on. */
  async listWithVersion(
    resource: Resource,
    selection: Selection,
    paged = true,
  ): Promise<{ items: JsonObject[]; version?: string }> {
    const { namespace, ...selectors } = selection
    const path = collectionPath(resource, namespace)
    const isSelected = ignoredSelectors(resource, selection)
    const items: JsonObject[] = []
    let page: JsonObject = {}
    try {
      do {
        const query = {
          ...selectors,
          limit: paged ? PAGE_SIZE : undefined,
          continue: textAt(page, 'metadata', 'continue'),
        }
        page = (await this.read({ path, query }, { resource, namespace, name: '' })) ?? {}
        for (const item of itemsOf(resource, page)) if (isSelected(item)) items.push(item)
      } while (textAt(page, 'metadata', 'continue'))
    } catch (error) {
      // The page token expired; one whole answer needs none.
      if (paged && hasStatus(error, 410)) return this.listWithVersion(resource, selection, false)
      throw error
    }
    return { items, version: versionOf(page) }
  }

  async write(target: Target, write: Write): Promise<JsonObject> {
    if (this.api.options.dryRun && !honoursDryRun(target.resource)) {
      throw new Error(`Refusing to send a dry run for a ${target.resource.kind}: the server would store it.`)
    }
    // After a conflict, a lost answer or a write that landed, the next read must be a fresh one.
    this.known?.delete(keyOf(target))
    const view = write.verb === 'patch' ? write.through : undefined
    const answer = await this.api.json(requestFor(view ? { ...target, subresource: view.subresource } : target, write))
    return view ? view.outcome(answer) : answer
  }

  /** Undefined only with proof: the server names what is missing, or no longer serves its kind. */
  private read(request: ApiRequest, target: Target): Promise<JsonObject | undefined> {
    let unproven: ConnectionError | undefined
    const attempt = (): Promise<JsonObject | undefined> =>
      this.api.json(request).catch(async (error: unknown) => {
        if (!hasStatus(error, 404)) throw error
        if (namesTarget(error, target) || (await isUnserved(this.api, target.resource))) return undefined
        // An aggregated API need not name what is missing. Its discovery has just shown that the way to it is open.
        if (isPlainNotFound(error)) return undefined
        throw (unproven = new ConnectionError(
          `The cluster serves ${target.resource.kind}, but ${request.path} was answered with a 404 that is not the ` +
            `API server's (${error.message}). Check any gateway in front of it.`,
        ))
      })
    // Discovery keeps a kind for a moment after its CRD has gone.
    return retrying(attempt, error => error === unproven, this.api.options.signal)
  }
}

const isPlainNotFound = ({ body, message }: ApiError): boolean =>
  body.kind === 'Status' &&
  !textAt(body, 'details', 'name') &&
  !message.includes('could not find the requested resource')

const namesTarget = ({ body, message }: ApiError, { name, namespace }: Target): boolean =>
  body.kind === 'Status' &&
  [name, namespace].some(each => each && (textAt(body, 'details', 'name') === each || message.includes(`"${each}"`)))

/** The server leaves apiVersion and kind out of a list's items. */
export const itemsOf = ({ apiVersion, kind }: Resource, page: JsonObject): JsonObject[] =>
  objectsAt(page, 'items').map(item => ({ kind, apiVersion, ...item }))

/** OpenShift builds these kinds on top of others, and does not always pass `dryRun` along: a ProjectRequest never. */
export function honoursDryRun({ group, kind }: Resource): boolean {
  if (group === 'image.openshift.io') return kind === 'ImageStream' || kind === 'Image'
  if (group === 'authorization.openshift.io') return !/Role(Binding)?$/.test(kind)
  return group !== 'project.openshift.io' && kind !== 'UserIdentityMapping'
}

function requestFor(target: Target, write: Write): ApiRequest {
  const { body } = write
  const query = { fieldManager: FIELD_MANAGER, ...write.query }
  switch (write.verb) {
    case 'create': {
      const path = target.subresource ? objectPath(target) : collectionPath(target.resource, target.namespace)
      return { method: 'POST', path, query, body }
    }
    case 'replace':
      return { method: 'PUT', path: objectPath(target), query, body }
    case 'delete':
      if (write.evict) return evictionOf(target, write.body)
      return {
        method: 'DELETE',
        path: objectPath(target),
        body: { apiVersion: 'v1', kind: 'DeleteOptions', ...write.body },
      }
    case 'patch': {
      const contentType = `application/${write.type}-patch+${write.type === 'apply' ? 'yaml' : 'json'}`
      return { method: 'PATCH', path: objectPath(target), query, body, contentType }
    }
  }
}

function evictionOf(pod: Target, deleteOptions: JsonObject): ApiRequest {
  const metadata = { name: pod.name, namespace: pod.namespace }
  const body = { apiVersion: 'policy/v1', kind: 'Eviction', metadata, deleteOptions }
  return { method: 'POST', path: objectPath({ ...pod, subresource: 'eviction' }), body }
}
