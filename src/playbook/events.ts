import type { Location } from '../values/input-error.js'
import type { Dict, Value } from '../values/value.js'

export type Status = 'ok' | 'changed' | 'skipped' | 'failed'

/** One host's line of the recap. */
export type Tally = Record<'ok' | 'changed' | 'unreachable' | 'failed' | 'skipped' | 'rescued' | 'ignored', number>

export interface Reported {
  host: string
  status: Status
  /** Fit to show: secrets are masked, and under `no_log` nothing is left. */
  readonly result: Dict
  diffs: Value[]
  /** The result is what the task is for, as with `debug`, so it is shown at any verbosity. */
  isOutput: boolean
  /** Where a fault in the playbook's own text lies. */
  origin?: Location
}

/** What a run tells whoever reports on it. */
export type RunEvent =
  | { event: 'play'; name: string }
  | { event: 'no_hosts' }
  | { event: 'task'; name: string; location?: Location }
  | ({ event: 'item'; label: string } & Reported)
  | ({ event: 'result'; isLoop: boolean; ignored: boolean } & Reported)
  | { event: 'warning'; message: string }
  /** `forecasts` counts check-mode results by how sure they are. */
  | { event: 'recap'; hosts: Map<string, Tally>; forecasts: Map<string, number> }

export type Listener = (event: RunEvent) => void
