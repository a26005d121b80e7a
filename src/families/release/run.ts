import type { Cluster } from '../../kube/cluster.js'
import type { Recreate } from '../../kube/write/recreate.js'
import type { Path } from '../../values/json-edit.js'
import type { ReleasePlan } from './operations/plan.js'

/** One pass over a release: the dry run that comes first, or the run itself. */
export interface Run {
  name: string
  namespace: string
  wait: boolean
  /** For each wait: the lock, one hook, or all the objects together. */
  timeoutMs: number
  atomic: boolean
  createNamespace: boolean
  /** 0 for no limit. */
  historyMax: number
  lockExpiryMs: number
  runHooks: boolean
  takeOwnership: boolean
  recreate: Recreate
  ignored: Path[]
  crds: 'create' | 'update' | 'skip'
  cluster: Cluster
  /** Fills up as the work goes on, so that a failure can still say what was done. */
  plan: ReleasePlan
  /** This pass only finds out whether there is anything to do, and whether the server would accept it. */
  isDryRunPass: boolean
  /** This pass undoes a failed atomic run, and may delete only what that created. */
  isUndo?: boolean
  progress: (message: string) => void
}

/** The command allows three seconds between a signal and its end. */
const CLEANUP_MS = 2500

/** For what must be written even when the run has been interrupted. */
export const forCleanup = (run: Run): Run =>
  run.cluster.signal.aborted ? { ...run, cluster: run.cluster.until(AbortSignal.timeout(CLEANUP_MS)) } : run
