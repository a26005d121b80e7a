import type { Location } from '../values/input-error.js'
import type { Dict, Value } from '../values/value.js'

export type Status = 'ok' | 'changed' | 'skipped' | 'failed'

/** One host's line of the recap. */
export type Tally = Record<'ok' | 'changed' | 'unreachable' | 'failed' | 'skipped' | 'rescued' | 'ignored', number>

/** One start of a task. Each of its later events carries this same object. */
export interface StartedTask {
  name: string
  action: string
  isHandler: boolean
  location?: Location
}

export interface TaskReport {
  task: StartedTask
  host: string
  /** The host that the task was delegated to, if it is another. */
  delegate?: string
  status: Status
  /** Censored under `no_log`. */
  result: () => Dict
  diffs: Value[]
  /** Shown at any verbosity, as with `debug`. */
  isOutput: boolean
  /** Where in the playbook the error is. */
  origin?: Location
}

/** The events that reports are built from. */
export type RunEvent<Label = string> =
  | { event: 'play'; name: string }
  | { event: 'no_hosts' }
  | { event: 'task'; task: StartedTask }
  | ({ event: 'item'; label: Label; position: number; count: number } & TaskReport)
  | ({ event: 'result'; isLoop: boolean; ignored: boolean; rescued: boolean; seconds: number } & TaskReport)
  | { event: 'include'; task: StartedTask; target: string; hosts: string[]; label?: Label }
  | { event: 'retry'; task: StartedTask; host: string; left: number }
  | { event: 'progress'; task: StartedTask; host: string; message: string }
  | { event: 'warning'; message: string }
  /** What `--syntax-check` and the `--list-*` flags print. */
  | { event: 'listing'; lines: string[] }
  /** `forecasts` counts check-mode results by how sure they are. */
  | { event: 'recap'; hosts: Map<string, Tally>; forecasts: Map<string, number> }

/** Receives events whose secrets are masked. */
export type Listener = (event: RunEvent) => void

/** Takes events before masking, when a loop's label is still a value and not text. */
export type Emit = (event: RunEvent<Value>) => void
