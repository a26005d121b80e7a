import { mergePatchBetween, withoutNulls } from '../../values/json-edit.js'
import type { JsonObject } from '../../values/json.js'
import type { Write } from '../client/store.js'
import type { Cluster } from '../cluster.js'
import type { Change } from '../object/change.js'
import { hasStatus } from '../object/errors.js'
import { isTerminating, type Target } from '../object/resource.js'
import { withoutExported } from '../object/server-fields.js'
import { readThenWrite } from './read-then-write.js'
import { mayRecreate, recreate, type Recreate } from './recreate.js'

/** The whole object as it should be, given what is there; undefined to leave it be. Asked again after a conflict. */
export type Shape = (live: JsonObject | undefined) => JsonObject | undefined

interface UpdateOptions {
  recreate: Recreate
  /** Make an object that is being deleted again, once it has gone. */
  awaitsDeletion: boolean
}

/** Creates an object, or patches just what `shape` alters in it. Unlike an apply, it leaves no note on the object. */
export async function updateObject(
  cluster: Cluster,
  target: Target,
  shape: Shape,
  options: UpdateOptions,
): Promise<Change> {
  let wanted: JsonObject | undefined
  try {
    return await readThenWrite(cluster, target, live => {
      if (options.awaitsDeletion && isTerminating(live)) return { verb: 'await deletion' }
      wanted = shape(live)
      if (!wanted || !live) return wanted && creationOf(wanted)
      const body = mergePatchBetween(live, wanted)
      return Object.keys(body).length ? { verb: 'patch', type: 'merge', body } : undefined
    })
  } catch (error) {
    if (!wanted || !hasStatus(error, 422) || !mayRecreate(target, options.recreate)) throw error
    const creation = creationOf(wanted)
    return recreate(cluster, target, { creation, trial: creation }, error)
  }
}

const creationOf = (object: JsonObject): Write => ({ verb: 'create', body: withoutNulls(withoutExported(object)) })
