import { isDeepStrictEqual } from 'node:util'
import type { Cluster } from '../../kube/cluster.js'
import type { Change } from '../../kube/object/change.js'
import { hasStatus } from '../../kube/object/errors.js'
import { applyJsonPatch, placesOf } from '../../kube/object/merge/json-patch.js'
import type { Target } from '../../kube/object/resource.js'
import { readThenWrite } from '../../kube/write/read-then-write.js'
import { InputError } from '../../values/input-error.js'
import { dig, type JsonObject } from '../../values/json.js'
import { mustExist } from './select.js'

/** Applies a JSON patch to an object that exists, at most once. */
export async function patchObject(cluster: Cluster, target: Target, operations: JsonObject[]): Promise<Change> {
  let read: JsonObject = {}
  try {
    return await readThenWrite(cluster, target, (live, unconfirmed) => {
      read = mustExist(target, live)
      if (unconfirmed && wasStored(operations, unconfirmed, read)) return undefined
      return { verb: 'patch', type: 'json', body: operations }
    })
  } catch (error) {
    // The server does not say which operation it could not apply. Applying them here throws the error that does.
    if (hasStatus(error, 422) && error.causes.length === 0) applyJsonPatch(read, operations)
    throw error
  }
}

/**
 * Whether a patch whose answer was lost is stored: sent twice, it would append twice or remove a second item.
 * Only the places that it writes can tell, since a controller may have written elsewhere.
 */
function wasStored(operations: JsonObject[], before: JsonObject, live: JsonObject): boolean {
  const places = placesOf(before, operations)
  const isLike = (object: JsonObject): boolean =>
    places.every(place => isDeepStrictEqual(dig(object, ...place), dig(live, ...place)))
  if (isLike(before)) return false
  if (isLike(applyJsonPatch(before, operations))) return true
  throw new InputError(
    'The answer to the patch was lost, and the object does not show whether it was applied. Look at it before running the task again.',
  )
}
