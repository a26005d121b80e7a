import { setTimeout as sleep } from 'node:timers/promises'
import clamp from 'lodash/clamp.js'
import type { JsonObject } from '../values/json.js'
import type { Api } from './api.js'
import type { Cluster } from './cluster.js'
import { hasStatus } from './errors.js'
import type { Resource, Target } from './resource.js'
import { nameSelector } from './selector.js'
import { LiveStore, type Selection } from './store.js'
import { watchObjects } from './watch.js'

export interface Waited {
  /** False if the time ran out first. */
  settled: boolean
  objects: JsonObject[]
}

const POLL_PAUSE_MS = 500

/** Waits until `settled` accepts one object, which is undefined while it does not exist. */
export async function waitForObject(
  cluster: Cluster,
  target: Target,
  settled: (object: JsonObject | undefined) => boolean,
  timeoutMs: number,
): Promise<Waited> {
  const first = await cluster.store.get(target)
  const objects = first ? [first] : []
  if (settled(first) || cluster.dryRun) return { settled: settled(first), objects }
  return follow(
    cluster,
    api => statesOf(api, target),
    ([object]) => settled(object),
    objects,
    timeoutMs,
  )
}

/** Waits until `settled` accepts the objects of a selection. */
export async function waitForObjects(
  cluster: Cluster,
  resource: Resource,
  selection: Selection,
  settled: (objects: JsonObject[]) => boolean,
  timeoutMs: number,
): Promise<Waited> {
  const objects = await cluster.store.list(resource, selection)
  if (settled(objects) || cluster.dryRun) return { settled: settled(objects), objects }
  return follow(cluster, api => watchObjects(api, resource, selection), settled, objects, timeoutMs)
}

async function follow(
  cluster: Cluster,
  states: (api: Api) => AsyncGenerator<JsonObject[]>,
  settled: (objects: JsonObject[]) => boolean,
  first: JsonObject[],
  timeoutMs: number,
): Promise<Waited> {
  const deadline = new AbortController()
  const timer = setTimeout(() => deadline.abort(), clamp(timeoutMs, 0, 2 ** 31 - 1))
  let objects = first
  try {
    for await (objects of states(cluster.api.with({ signal: AbortSignal.any([cluster.signal, deadline.signal]) }))) {
      if (settled(objects)) return { settled: true, objects }
    }
  } catch (error) {
    if (!deadline.signal.aborted) throw error
  } finally {
    clearTimeout(timer)
  }
  return { settled: false, objects }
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
