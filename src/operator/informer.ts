import { setTimeout as sleep } from 'node:timers/promises'
import type { Api } from '../kube/client/api.js'
import { hasStatus } from '../kube/object/errors.js'
import { collectionPath, versionOf, type Resource } from '../kube/object/resource.js'
import { messageOf } from '../values/input-error.js'
import { objectAt, objectsAt, textAt, type JsonObject } from '../values/json.js'

/** Is told of objects by their metadata alone. */
export interface Follower {
  /** A full list begins. What it returns is called once every object of that list has been `seen`. */
  listing(): () => void
  seen(object: JsonObject): void
  deleted(object: JsonObject): void
}

export interface Followed {
  resource: Resource
  namespace: string | undefined
  labelSelector?: string
}

const metadataAs = (kind: string): string => `application/json;as=${kind};g=meta.k8s.io;v=v1,application/json`

/** The server ends a watch after this long, so a longer silence is a dead connection. */
const WATCH_S = 120
const [FIRST_PAUSE_MS, LONGEST_PAUSE_MS, FORBIDDEN_PAUSE_MS] = [100, 5000, 60_000]

/** Follows a kind until the API's signal aborts. After a cut it goes on where it was, or else lists again. */
export async function follow(
  api: Api,
  followed: Followed,
  follower: Follower,
  warn: (message: string) => void,
): Promise<void> {
  const { signal } = api.options
  const position: { version?: string } = {}
  let [pause, lastFault] = [FIRST_PAUSE_MS, '']
  while (!signal?.aborted) {
    const began = performance.now()
    try {
      position.version ??= await list(api, followed, follower)
      await watch(api, followed, follower, position)
      ;[pause, lastFault] = [FIRST_PAUSE_MS, '']
    } catch (error) {
      if (signal?.aborted) return
      // A server that was restored may never reach our version, and says so with a 504.
      if (hasStatus(error, 400, 404, 410, 504)) position.version = undefined
      const fault = messageOf(error)
      if (fault !== lastFault) warn(`Cannot watch ${followed.resource.plural}, and will try again: ${fault}`)
      const hasLasted = performance.now() - began > LONGEST_PAUSE_MS
      // A missing right seldom comes soon, but a server that is starting also forbids for a moment.
      const longest = hasStatus(error, 403) ? FORBIDDEN_PAUSE_MS : LONGEST_PAUSE_MS
      ;[pause, lastFault] = hasLasted ? [FIRST_PAUSE_MS, ''] : [Math.min(pause * 2, longest), fault]
    }
    await sleep(pause, undefined, { signal }).catch(() => undefined)
  }
}

/** A page at a time, so that no kind is ever held whole. Gives the version from which to watch. */
export async function list(
  api: Api,
  { resource, namespace, labelSelector }: Followed,
  follower: Follower,
): Promise<string | undefined> {
  const done = follower.listing()
  let page: JsonObject = {}
  do {
    page = await api.json({
      path: collectionPath(resource, namespace),
      query: { labelSelector, limit: '500', continue: textAt(page, 'metadata', 'continue') },
      accept: metadataAs('PartialObjectMetadataList'),
      isInternal: true,
    })
    for (const object of objectsAt(page, 'items')) follower.seen(object)
  } while (textAt(page, 'metadata', 'continue'))
  done()
  return versionOf(page)
}

async function watch(
  api: Api,
  { resource, namespace, labelSelector }: Followed,
  follower: Follower,
  position: { version?: string },
): Promise<void> {
  const limit = new AbortController()
  const stop = (): void => limit.abort()
  const timer = setTimeout(stop, (WATCH_S + 15) * 1000)
  api.options.signal?.addEventListener('abort', stop)
  const query = { labelSelector, watch: 'true', allowWatchBookmarks: 'true', timeoutSeconds: String(WATCH_S) }
  try {
    for await (const event of api
      .with({ signal: limit.signal })
      .events({
        path: collectionPath(resource, namespace),
        query: { ...query, resourceVersion: position.version },
        accept: metadataAs('PartialObjectMetadata'),
      })) {
      const object = objectAt(event, 'object')
      if (event.type === 'ERROR') return void (position.version = undefined)
      if (event.type === 'DELETED') follower.deleted(object)
      else if (event.type === 'ADDED' || event.type === 'MODIFIED') follower.seen(object)
      position.version = versionOf(object) ?? position.version
    }
  } finally {
    clearTimeout(timer)
    api.options.signal?.removeEventListener('abort', stop)
  }
}
