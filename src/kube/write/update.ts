import isEmpty from 'lodash/isEmpty.js'
import { mergePatchBetween, withoutNulls } from '../../values/json-edit.js'
import type { JsonObject } from '../../values/json.js'
import type { Write } from '../client/store.js'
import type { Cluster } from '../cluster.js'
import type { Change } from '../object/change.js'
import { isTerminating, versionOf, type Target } from '../object/resource.js'
import { withoutExported } from '../object/server-fields.js'
import { readPastDeletion } from '../wait/ready.js'
import { mayRecreate, recreate, type Recreate } from './recreate.js'
import { withRetries } from './writer.js'

/** The whole object as it should be: null to delete it, undefined to leave it be. Called again after a conflict. */
export type Shape = (live: JsonObject | undefined) => JsonObject | null | undefined

interface UpdateOptions {
  recreate?: Recreate
  /** Wait until a terminating object has gone, and create it again. */
  awaitsDeletion?: boolean
  goneTimeoutMs?: number
}

/** Read-modify-write: patches just what `shape` alters. Unlike an apply, it leaves no annotation on the object. */
export function updateObject(cluster: Cluster, target: Target, shape: Shape, options: UpdateOptions): Promise<Change> {
  return withRetries(cluster, target, async writer => {
    const live = await readPastDeletion(cluster, target, () => !options.awaitsDeletion, options.goneTimeoutMs)
    const wanted = shape(live)
    return writer.commit(planWrite(live, wanted), live).catch((error: unknown) => {
      if (!wanted || !mayRecreate(error, target, options.recreate)) throw error
      return recreate(cluster, target, { creation: creationOf(wanted), validation: creationOf(wanted) }, error)
    })
  })
}

function planWrite(live: JsonObject | undefined, wanted: ReturnType<Shape>): Write | undefined {
  if (!live) return wanted ? creationOf(wanted) : undefined
  // The deletion was decided from this version, so an edit since then must stop it.
  if (wanted === null && !isTerminating(live))
    return { verb: 'delete', body: { preconditions: { resourceVersion: versionOf(live) } } }
  const body = wanted ? mergePatchBetween(live, wanted) : {}
  return isEmpty(body) ? undefined : { verb: 'patch', type: 'merge', body }
}

const creationOf = (object: JsonObject): Write => ({ verb: 'create', body: withoutNulls(withoutExported(object)) })
