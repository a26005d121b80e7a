import type { Path } from '../../values/json-edit.js'
import type { JsonObject } from '../../values/json.js'
import type { Write } from '../client/store.js'
import type { Cluster } from '../cluster.js'
import type { Change } from '../object/change.js'
import type { Target } from '../object/resource.js'
import { withRetries } from './writer.js'

/**
 * Plans the write from the live object; undefined if none is needed. It is called again after a conflict, and after a
 * write whose answer was lost: `beforeUnconfirmed` is then the object as it was before that write.
 */
export type Planner = (
  live: JsonObject | undefined,
  beforeUnconfirmed?: JsonObject,
) => Write | undefined | Promise<Write | undefined>

/** Read, plan, send and compare, for a caller that plans its own request: a scale, an eviction, a JSON patch. */
export function readThenWrite(cluster: Cluster, target: Target, plan: Planner, ignored?: Path[]): Promise<Change> {
  return withRetries(
    cluster,
    target,
    async writer => {
      const live = await cluster.store.get(target)
      return writer.commit(await plan(live, writer.unconfirmed?.before), live)
    },
    ignored,
  )
}
