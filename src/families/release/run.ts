import type { Cluster } from '../../kube/cluster.js'
import type { Recreate } from '../../kube/write/recreate.js'
import type { Path } from '../../values/json-edit.js'
import type { Plan } from './operations/plan.js'

export interface Settings {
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
}

/** One pass over a release: a trial, or the run itself, which in check mode writes only to the forecast. */
export interface Run extends Settings {
  cluster: Cluster
  /** Fills up as the work goes on, so that a failure can still say what was done. */
  plan: Plan
  /** It comes before every run, to find out whether there is anything to do and whether the server would take it. */
  isTrial: boolean
  /** It takes back a failed atomic run, and may delete only what that created. */
  isUndo?: boolean
  progress: (message: string) => void
}

/** The command allows three seconds between a signal and its end. */
const TIDYING_MS = 2500

/** For what must be written even when the run has been interrupted. */
export const tidying = (run: Run): Run =>
  run.cluster.signal.aborted ? { ...run, cluster: run.cluster.until(AbortSignal.timeout(TIDYING_MS)) } : run
