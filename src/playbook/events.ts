import type { Location } from '../values/input-error.js'
import type { Dict, Value } from '../values/value.js'

export type Status = 'ok' | 'changed' | 'skipped' | 'failed'

/** One host's line of the recap. */
export type Tally = Record<'ok' | 'changed' | 'unreachable' | 'failed' | 'skipped' | 'rescued' | 'ignored', number>

/** One start of a task. Each of its later events carries this same object. */
export interface Started {
  name: string
  action: string
  isHandler: boolean
  location?: Location
}

export interface Reported {
  task: Started
  host: string
  /** The host that the task was delegated to, if it is another. */
  delegate?: string
  status: Status
  /** Under `no_log` nothing is left of it. */
  result: () => Dict
  diffs: Value[]
  /** The result is what the task is for, as with `debug`, so it is shown at any verbosity. */
  isOutput: boolean
  /** Where a fault in the playbook's own text lies. */
  origin?: Location
}

/** What a run tells whoever reports on it. */
export type RunEvent<Label = string> =
  | { event: 'play'; name: string }
  | { event: 'no_hosts' }
  | { event: 'task'; task: Started }
  | ({ event: 'item'; label: Label; position: number; count: number } & Reported)
  | ({ event: 'result'; isLoop: boolean; ignored: boolean; rescued: boolean; seconds: number } & Reported)
  | { event: 'include'; task: Started; target: string; hosts: string[]; label?: Label }
  | { event: 'retry'; task: Started; host: string; left: number }
  | { event: 'progress'; task: Started; host: string; message: string }
  | { event: 'warning'; message: string }
  /** What `--syntax-check` and the `--list-*` flags print. */
  | { event: 'listing'; lines: string[] }
  /** `forecasts` counts check-mode results by how sure they are. */
  | { event: 'recap'; hosts: Map<string, Tally>; forecasts: Map<string, number> }

/** Gets events that are fit to show. */
export type Listener = (event: RunEvent) => void

/** Takes events with their secrets still in them, and a loop's label as the value that it is. */
export type Emit = (event: RunEvent<Value>) => void
