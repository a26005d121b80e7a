import countBy from 'lodash/countBy.js'
import pMap from 'p-map'
import { AT_ONCE, readAhead } from '../client/prefetch.js'
import type { Cluster } from '../cluster.js'
import type { Change } from '../object/change.js'
import type { Placed } from '../object/manifests.js'
import { isTerminating, keyOf } from '../object/resource.js'

export interface Ahead {
  /** By `keyOf`: the objects whose write the server has tried, and found to change nothing. */
  settled: Map<string, Change>
  /** The same cluster, knowing which objects are missing. If one has since been made, its create says so. */
  cluster: Cluster
}

/**
 * Tries the writes of one task all at once, as dry runs. Only those that would change something are then left to make
 * for real, one by one, so their order holds and a failure still stops the rest.
 */
export async function dryRunBatch(
  cluster: Cluster,
  all: Placed[],
  write: (cluster: Cluster, placed: Placed) => Promise<Change>,
): Promise<Ahead> {
  const mentions = countBy(all, ({ target }) => keyOf(target))
  const distinct = all.filter(({ target }) => mentions[keyOf(target)] === 1)
  const snapshot = await readAhead(
    cluster.api,
    distinct.map(({ target }) => target),
  )
  const trial = cluster.asDryRun().withCache(snapshot)
  const settled = new Map<string, Change>()

  const tryOne = async (placed: Placed): Promise<void> => {
    let hasWarned = false
    // A warning or a failure must come at the object's own turn, so such an object is left for then.
    const change = await write(
      trial.withWarnings(() => (hasWarned = true)),
      placed,
    ).catch(() => undefined)
    if (change?.before && !change.changed && !hasWarned)
      settled.set(keyOf(placed.target), { ...change, after: change.before })
  }
  // An object that is being deleted may take the others along while the task waits for it.
  const isSteady = ![...snapshot.values()].some(isTerminating)
  await pMap(
    distinct.filter(({ target }) => isSteady && snapshot.get(keyOf(target))),
    tryOne,
    { concurrency: AT_ONCE, signal: cluster.signal },
  )
  return { settled, cluster: cluster.withCache(new Map([...snapshot].filter(([, object]) => !object))) }
}
