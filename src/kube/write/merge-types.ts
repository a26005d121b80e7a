import type { Cluster } from '../cluster.js'
import type { Change } from '../object/change.js'
import { hasStatus } from '../object/errors.js'
import type { Resource, Target } from '../object/resource.js'

export type MergeType = 'strategic-merge' | 'merge'

/** Custom resources refuse strategic patches; remembering that saves a request for each later object. */
const plainMergeOnly = new WeakSet<Resource>()

/** Tries each type of patch until the server takes one. A strategic patch gives way only where the kind has none. */
export async function withFirstAccepted(
  cluster: Cluster,
  target: Target,
  attempt: (type: MergeType, on: Cluster) => Promise<Change>,
  [type = 'strategic-merge', ...others]: MergeType[] = ['strategic-merge', 'merge'],
): Promise<Change> {
  if (others.length === 0) return attempt(type, cluster)
  const next = (on: Cluster): Promise<Change> => withFirstAccepted(on, target, attempt, others)
  if (type === 'strategic-merge' && plainMergeOnly.has(target.resource)) return next(cluster)
  try {
    return await attempt(type, cluster)
  } catch (error) {
    if (!hasStatus(error, 415, 422) || error.method === 'POST') throw error
    if (type === 'merge') return next(cluster)
    if (error.status === 415) {
      plainMergeOnly.add(target.resource)
      return next(cluster)
    }
    // A plain patch would replace lists whole, and lose the items that it does not name. That is the user's to choose.
    const wouldPass = await next(cluster.asDryRun().withWarnings(() => undefined)).catch(() => undefined)
    if (wouldPass)
      error.message +=
        ". This clashes with what the patch leaves in place. Name that too, or replace whole lists with 'merge_type: merge'."
    throw error
  }
}
