import type { Discovery } from './client/discovery.js'
import type { Schemas } from './client/openapi.js'
import type { Allocations } from './forecast/allocations.js'
import type { Overlay } from './forecast/overlay.js'
import type { Interceptor } from './interceptor.js'
import type { PendingReactions } from './reactions/pending.js'
import type { ReadAhead } from './read-ahead.js'

/** What a run knows of one cluster, whoever logs in to it. */
export interface ClusterKnowledge {
  /** The same for every login to the cluster. */
  id: string
  interceptor: Interceptor | undefined
  discovery: Discovery
  schemas: Schemas
  overlay: Overlay
  allocations: Allocations
  reactions: PendingReactions
  readAhead: ReadAhead
  /** Those for whom an object has been converged. Nothing is read ahead for another, whose login may ask questions. */
  users: Set<string>
  /** The run has changed something outside any namespace, such as a webhook, which may alter the next write. */
  hasNewRules: boolean
  /** The last object to be converged needed no change, as in a rerun. */
  wasLastUnchanged: boolean
}
