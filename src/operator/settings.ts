import type { Cluster } from '../kube/cluster.js'
import type { Interceptor } from '../kube/interceptor.js'
import type { ModuleRuntime } from '../module/runtime.js'
import type { Listener } from '../playbook/events.js'
import type { Lasting } from '../playbook/run/lasting.js'
import type { RunOptions } from '../playbook/run/state.js'
import type { Limit } from './queue.js'
import type { Played } from './run.js'
import type { Watch } from './watches.js'
import type { ObjectChange } from './writes.js'

/** One reconcile, as it is logged. */
export interface Report extends Played {
  watch: Watch
  namespace: string | undefined
  name: string
  /** What started it. */
  causes: string[]
  isFinalizing: boolean
  seconds: number
  changes: ObjectChange[]
  /** The fields that run after run has changed, each after its object. */
  unsettled: string[]
}

/** What the controllers of one operator share. */
export interface Operator {
  /** The operator's own login. Its signal aborts when the operator must stop writing. */
  cluster: Cluster
  /** None for all. */
  namespaces: string[]
  /** Whether a resource, as `namespace/name`, is in this operator's share. */
  isInShard(key: string): boolean
  /** 0 is never. */
  periodMs: number
  runTimeoutMs: number
  injectsOwner: boolean
  /** Each run's options start from these. With `check`, nothing at all is written. */
  options: RunOptions
  lasting: Lasting
  limitOf(watch: Watch): Limit
  verbosityOf(watch: Watch): number
  newRuntime(interceptor: Interceptor): ModuleRuntime
  /** Hears the events of one run. */
  listenerFor(watch: Watch, key: string, options: RunOptions): Listener
  onReport(report: Report): void
  warn(message: string): void
}
