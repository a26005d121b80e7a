import { setTimeout as sleep } from 'node:timers/promises'
import { objectAt, type JsonObject } from '../../values/json.js'
import { hasStatus, isTransient } from '../object/errors.js'
import { collectionPath, nameOf, namespaceOf, type Resource } from '../object/resource.js'
import { ignoredSelectors } from '../object/selector.js'
import type { Api } from './api.js'
import { LiveStore, type Selection } from './store.js'

const RESTART_PAUSE_MS = 200
const POLL_PAUSE_MS = 1000
/** A gateway that buffers answers holds back a watch's events, so silence proves nothing. */
const LONGEST_SILENCE_MS = 5000

/** Yields the selected objects as they stand, at once and after each change, until the API's signal aborts. */
export async function* watchObjects(api: Api, resource: Resource, selection: Selection): AsyncGenerator<JsonObject[]> {
  for (;;) {
    let pause = RESTART_PAUSE_MS
    // The caller has a deadline, and until then a server that is down may come back.
    const { items, version } = await new LiveStore(api).listWithVersion(resource, selection).catch((error: unknown) => {
      if (!isTransient(error)) throw error
      return { items: undefined, version: undefined }
    })
    if (items) {
      yield items
      const silence = new AbortController()
      const timer = setTimeout(() => silence.abort(), LONGEST_SILENCE_MS)
      const signal = AbortSignal.any([silence.signal, ...(api.options.signal ? [api.options.signal] : [])])
      try {
        for await (const objects of changesOf(api.with({ signal }), resource, selection, { items, version })) {
          yield objects
          timer.refresh()
        }
      } catch (error) {
        // Where watching is not allowed, listing again and again does the same job.
        if (hasStatus(error, 403, 404, 405)) pause = POLL_PAUSE_MS
        else if (!silence.signal.aborted && !isTransient(error) && !hasStatus(error, 410)) throw error
      } finally {
        clearTimeout(timer)
      }
    }
    await sleep(pause, undefined, { signal: api.options.signal })
  }
}

async function* changesOf(
  api: Api,
  resource: Resource,
  selection: Selection,
  { items, version }: { items: JsonObject[]; version?: string },
): AsyncGenerator<JsonObject[]> {
  const { namespace, ...selectors } = selection
  const keyOf = (object: JsonObject): string => `${namespaceOf(object)}/${nameOf(object)}`
  const isSelected = ignoredSelectors(resource, selection)
  const objects = new Map(items.map(item => [keyOf(item), item]))
  const query = { ...selectors, watch: 'true', resourceVersion: version }
  for await (const event of api.events({ path: collectionPath(resource, namespace), query })) {
    const object = objectAt(event, 'object')
    if (event.type !== 'ADDED' && event.type !== 'MODIFIED' && event.type !== 'DELETED') return
    if (event.type === 'DELETED' || !isSelected(object)) objects.delete(keyOf(object))
    else objects.set(keyOf(object), object)
    yield [...objects.values()]
  }
}
