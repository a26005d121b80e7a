import { setTimeout as sleep } from 'node:timers/promises'
import { objectAt, type JsonObject } from '../values/json.js'
import type { Api } from './api.js'
import { hasStatus, isTransient } from './errors.js'
import { collectionPath, nameOf, namespaceOf, type Resource } from './resource.js'
import { LiveStore, type Selection } from './store.js'

const RESTART_PAUSE_MS = 200
const POLL_PAUSE_MS = 1000

/** Yields the selected objects as they stand, at once and after each change, until the API's signal aborts. */
export async function* watchObjects(api: Api, resource: Resource, selection: Selection): AsyncGenerator<JsonObject[]> {
  const { namespace, ...selectors } = selection
  const keyOf = (object: JsonObject): string => `${namespaceOf(object)}/${nameOf(object)}`
  for (;;) {
    let pause = RESTART_PAUSE_MS
    // The caller has a deadline, and until then a server that is down may come back.
    const { items, version } = await new LiveStore(api).listWithVersion(resource, selection).catch((error: unknown) => {
      if (!isTransient(error)) throw error
      return { items: undefined, version: undefined }
    })
    if (!items) continue
    const objects = new Map(items.map(item => [keyOf(item), item]))
    yield items

    try {
      const query = { ...selectors, watch: 'true', resourceVersion: version }
      for await (const event of api.events({ path: collectionPath(resource, namespace), query })) {
        const object = objectAt(event, 'object')
        if (event.type === 'DELETED') objects.delete(keyOf(object))
        else if (event.type === 'ADDED' || event.type === 'MODIFIED') objects.set(keyOf(object), object)
        else break
        yield [...objects.values()]
      }
    } catch (error) {
      // Where watching is not allowed, listing again and again does the same job.
      if (hasStatus(error, 403, 404, 405)) pause = POLL_PAUSE_MS
      else if (!isTransient(error) && !hasStatus(error, 410)) throw error
    }
    await sleep(pause, undefined, { signal: api.options.signal })
  }
}
