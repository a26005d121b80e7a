import { once } from 'node:events'
import { objectAt, type JsonObject } from '../../values/json.js'
import type { Selection } from '../client/store.js'
import type { Cluster } from '../cluster.js'
import { hasStatus } from '../object/errors.js'
import { targetOf, type Target } from '../object/resource.js'
import { nameSelector } from '../object/selector.js'
import { isWatch, notFound, type Answer, type Request } from './request.js'
import { scaleOf } from './scale.js'

/** A read from the store. Undefined if the forecast does not affect it, so that it can be forwarded. */
export async function read(
  cluster: Cluster,
  request: Request,
  target: Target,
  endsWaits = false,
): Promise<Answer | undefined> {
  const { resource, name, subresource } = target
  let isForecast = cluster.wouldBeKinds.includes(resource)
  const { store } = cluster.with({
    estimated: () => void (isForecast = true),
    unknown() {
      isForecast = true
      cluster.cannotForecast()
    },
  })

  if (name && !isWatch(request)) {
    if (subresource && !cluster.overlay?.find(target)) return undefined
    const object = await store.get({ ...target, subresource: undefined })
    if (isForecast) cluster.estimate()
    else if (request.headers.accept?.includes(';as=')) return undefined
    if (!object) throw notFound(target)
    if (subresource !== 'log') return { json: subresource === 'scale' ? scaleOf(object) : object }
    cluster.cannotForecast()
    return undefined
  }

  const selection = selectionOf(request)
  // The right to watch does not imply the right to list.
  const items = await store.list(resource, selection).catch((error: unknown) => {
    if (!hasStatus(error, 403) || isForecast) throw error
    return []
  })
  // What any watch waits for may be a controller's answer to a would-be object.
  const isCutShort = endsWaits && isWatch(request) && Boolean(cluster.overlay?.all().length)
  if (!isForecast && !isCutShort) return undefined
  cluster.estimate()
  if (isWatch(request)) return { events: watch(cluster, request, target, items, isCutShort) }
  const metadata = { resourceVersion: LISTED }
  return { json: { apiVersion: resource.apiVersion, kind: `${resource.kind}List`, metadata, items } }
}

/** The version of a forecast's list, from which a watch can go on. */
const LISTED = '1'

const NO_WAITING = {
  apiVersion: 'v1',
  kind: 'Status',
  status: 'Failure',
  code: 403,
  reason: 'Forbidden',
  message: 'Check mode does not wait: no controller acts on what it would write.',
}

export function selectionOf({ namespace, name, search }: Request): Selection {
  const fields = [search.get('fieldSelector'), name && nameSelector(name)].filter(Boolean).join(',')
  return { namespace, labelSelector: search.get('labelSelector') ?? undefined, fieldSelector: fields || undefined }
}

/** The objects as they would be, and then what happens to those that the forecast leaves alone. */
async function* watch(
  cluster: Cluster,
  { path, search }: Request,
  { resource }: Target,
  items: JsonObject[],
  isCutShort: boolean,
): AsyncGenerator<JsonObject> {
  // No controller acts on a would-be object, so what the program waits for may never come.
  cluster.cannotForecast()
  const wantsBookmark = search.get('sendInitialEvents') === 'true'
  if (wantsBookmark || /^0?$/.test(search.get('resourceVersion') ?? ''))
    for (const object of items) yield { type: 'ADDED', object }
  if (wantsBookmark) {
    const metadata = { resourceVersion: LISTED, annotations: { 'k8s.io/initial-events-end': 'true' } }
    yield { type: 'BOOKMARK', object: { apiVersion: resource.apiVersion, kind: resource.kind, metadata } }
  }

  const [labelSelector, fieldSelector, timeoutSeconds] = ['labelSelector', 'fieldSelector', 'timeoutSeconds'].map(
    key => search.get(key) ?? undefined,
  )
  if (isCutShort) {
    // Unless it set a time limit, a client takes a plain end for a lost connection, and watches again.
    if (!timeoutSeconds) yield { type: 'ERROR', object: NO_WAITING }
    return
  }
  const versions = new Set(items.map(item => objectAt(item, 'metadata').resourceVersion))
  try {
    const query = { labelSelector, fieldSelector, timeoutSeconds, watch: 'true', resourceVersion: '0' }
    for await (const event of cluster.api.events({ path, query })) {
      const object = objectAt(event, 'object')
      const isListed = event.type === 'ADDED' && versions.has(objectAt(object, 'metadata').resourceVersion)
      if (!isListed && !cluster.overlay?.find(targetOf(resource, object))) yield event
    }
  } catch (error) {
    // The kind or the right to it is only forecast.
    if (!hasStatus(error, 403, 404)) throw error
    const limits = timeoutSeconds ? [AbortSignal.timeout(Number(timeoutSeconds) * 1000)] : []
    const end = AbortSignal.any([cluster.signal, ...limits])
    if (!end.aborted) await once(end, 'abort')
  }
}
