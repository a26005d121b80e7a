import { dig, type JsonObject } from '../../values/json.js'
import type { Cluster } from '../cluster.js'
import type { Change } from '../object/change.js'
import { isTerminating, type Target } from '../object/resource.js'
import { readThenWrite } from './read-then-write.js'

/** Deletes one object. Asking again for a deletion that is under way changes nothing, unless it hurries it. */
export async function remove(cluster: Cluster, target: Target, options: JsonObject = {}): Promise<Change> {
  return readThenWrite(cluster, target, live =>
    live && !isUnderWay(live, options) ? { verb: 'delete', body: options } : undefined,
  )
}

/** Whether an object is already being deleted, and no later than these delete options ask. */
export function isUnderWay(live: JsonObject, options: JsonObject): boolean {
  const grace = Number(dig(live, 'metadata', 'deletionGracePeriodSeconds') ?? 0)
  return isTerminating(live) && !(Number(options.gracePeriodSeconds ?? grace) < grace)
}
