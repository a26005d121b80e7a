import { setTimeout as sleep } from 'node:timers/promises'
import clamp from 'lodash/clamp.js'
import type { JsonObject } from '../../values/json.js'
import type { Api } from '../client/api.js'
import { LiveStore, type Selection, type Store } from '../client/store.js'
import { watchObjects } from '../client/watch.js'
import type { Cluster } from '../cluster.js'
import { hasStatus } from '../object/errors.js'
import type { Resource, Target } from '../object/resource.js'
import { nameSelector } from '../object/selector.js'

export interface Waited {
  /** False if the time ran out first. */
  isMet: boolean
  objects: JsonObject[]
}

const POLL_PAUSE_MS = 500
const LAST_READ_TIMEOUT_MS = 2000

/** Waits until `condition` accepts one object, which is undefined while it does not exist. */
export async function waitForObject(
  cluster: Cluster,
  target: Target,
  condition: (object: JsonObject | undefined) => boolean,
  timeoutMs: number,
): Promise<Waited> {
  const read = async (store: Store): Promise<JsonObject[]> => [(await store.get(target)) ?? []].flat()
  return follow(cluster, { read, states: api => statesOf(api, target) }, ([object]) => condition(object), timeoutMs)
}

/** Waits until `condition` accepts the objects of a selection. */
export async function waitForObjects(
  cluster: Cluster,
  resource: Resource,
  selection: Selection,
  condition: (objects: JsonObject[]) => boolean,
  timeoutMs: number,
): Promise<Waited> {
  const source: Source = {
    read: store => store.list(resource, selection),
    states: api => watchObjects(api, resource, selection),
  }
  return follow(cluster, source, condition, timeoutMs)
}

interface Source {
  read(store: Store): Promise<JsonObject[]>
  states(api: Api): AsyncGenerator<JsonObject[]>
}

async function follow(
  cluster: Cluster,
  source: Source,
  condition: (objects: JsonObject[]) => boolean,
  timeoutMs: number,
): Promise<Waited> {
  let objects = await source.read(cluster.store)
  if (condition(objects)) return { isMet: true, objects }
  if (cluster.dryRun) return { isMet: false, objects }

  const until = (signal: AbortSignal): Api => cluster.api.with({ signal: AbortSignal.any([cluster.signal, signal]) })
  const deadline = new AbortController()
  const timer = setTimeout(() => deadline.abort(), clamp(timeoutMs, 0, 2 ** 31 - 1))
  try {
    for await (objects of source.states(until(deadline.signal))) {
      if (condition(objects)) return { isMet: true, objects }
    }
  } catch (error) {
    if (!deadline.signal.aborted) throw error
  } finally {
    clearTimeout(timer)
  }
  // The watch may have missed the last change. If this read fails too, what was last seen stands.
  objects = await source.read(new LiveStore(until(AbortSignal.timeout(LAST_READ_TIMEOUT_MS)))).catch(() => objects)
  cluster.signal.throwIfAborted()
  return { isMet: condition(objects), objects }
}

async function* statesOf(api: Api, target: Target): AsyncGenerator<JsonObject[]> {
  const fieldSelector = nameSelector(target.name)
  try {
    yield* watchObjects(api, target.resource, { namespace: target.namespace, fieldSelector })
  } catch (error) {
    // A user may be allowed to get an object and not to list it.
    if (!hasStatus(error, 400, 403, 405)) throw error
  }
  for (;;) {
    const object = await new LiveStore(api).get(target)
    yield object ? [object] : []
    await sleep(POLL_PAUSE_MS, undefined, { signal: api.options.signal })
  }
}
