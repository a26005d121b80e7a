import type { JsonObject } from '../values/json.js'
import type { Cluster } from './cluster.js'
import { mergePatchBetween, withoutNulls } from './edit.js'
import { hasStatus } from './errors.js'
import { mayRecreate, recreate, type Recreate } from './recreate.js'
import { isGoing, type Target } from './resource.js'
import { withoutExported } from './server-fields.js'
import type { Write } from './store.js'
import { readThenWrite, type Change } from './write-path.js'

/** The whole object as it should be, given what is there; undefined to leave it be. Asked again after a conflict. */
export type Shape = (live: JsonObject | undefined) => JsonObject | undefined

interface ReshapeOptions {
  recreate: Recreate
  /** Make an object that is being deleted again, once it has gone. */
  awaitsDeletion: boolean
}

/** Creates an object, or patches just what `shape` alters in it. Unlike an apply, it leaves no note on the object. */
export async function reshape(
  cluster: Cluster,
  target: Target,
  shape: Shape,
  options: ReshapeOptions,
): Promise<Change> {
  let wanted: JsonObject | undefined
  try {
    return await readThenWrite(cluster, target, live => {
      if (options.awaitsDeletion && isGoing(live)) return { verb: 'await deletion' }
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
