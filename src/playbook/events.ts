import type { Location } from '../values/input-error.js'
import type { Dict, Value } from '../values/value.js'

export type Status = 'ok' | 'changed' | 'skipped' | 'failed' | 'unreachable'

export const isFailure = (status: Status): boolean => status === 'failed' || status === 'unreachable'

/** One host's line of the recap. */
export type Tally = Record<'ok' | 'changed' | 'unreachable' | 'failed' | 'skipped' | 'rescued' | 'ignored', number>

/** One start of a task. Each of its later events carries this same object. */
export interface StartedTask {
  name: string
  action: string
  isHandler: boolean
  location?: Location
  /** Few reports need these, so they are worked out on demand. */
  details: () => TaskDetails
}

export interface TaskDetails {
  /** The same for each start of one task, as in the batches of `serial`. */
  identity: object
  /** The module's name as the user spelt it. */
  spelling: string
  role?: string
  isChecked: boolean
  /** As they are written, and none under `no_log`. */
  args: Dict
}

/** The totals of `set_stats`. */
export interface CustomStats {
  run: Dict
  hosts: Map<string, Dict>
}

/** What an app has created, and its run neither declared nor read. */
export type Leftover = {
  cluster: string
  /** `release` for a release. */
  kind: string
  group: string
  namespace?: string | undefined
  name: string
  uid: string
  /** `left` is what `--prune` would delete. `held` needs the user's decision, and `kept` does not. */
  status: 'left' | 'pruned' | 'would_prune' | 'kept' | 'held' | 'failed'
  reason?: string | undefined
}

export type Leftovers = {
  app: string
  objects: Leftover[]
  /** Why none were looked for, in a cluster or in the whole run. */
  withheld: string[]
  /** How many `--adopt` took in, or would. */
  adopted: number
}

export interface TaskReport {
  task: StartedTask
  host: string
  /** The host that the task was delegated to, if it is another. */
  delegate?: string
  status: Status
  /** The module that ran, which is not the task's `action` if that is a template. */
  action?: string
  /** Censored under `no_log`. Without -v it lacks the values that `set_fact` set, unless they are asked for. */
  result: (wanted?: { withVariables: boolean }) => Dict
  /** For a loop's result, those of all its items. */
  diffs: Value[]
  /** Shown at any verbosity, as with `debug`. */
  isOutput: boolean
  /** Where in the playbook the error is. */
  origin?: Location
}

/** The events that reports are built from. */
export type RunEvent<Label = string> =
  | { event: 'play'; name: string; isChecked?: boolean; location?: Location; playbook?: string }
  | { event: 'no_hosts' }
  /** More of a batch has failed than `max_fail_percentage` allows. */
  | { event: 'no_hosts_left' }
  | { event: 'retry_file'; path: string }
  | { event: 'task'; task: StartedTask }
  | ({ event: 'item'; label: Label; position: number; count: number } & TaskReport)
  | ({ event: 'result'; isLoop: boolean; ignored: boolean; rescued: boolean; seconds: number } & TaskReport)
  | { event: 'include'; task: StartedTask; target: string; hosts: string[]; label?: Label }
  | { event: 'retry'; task: StartedTask; host: string; left: number }
  | { event: 'progress'; task: StartedTask; host: string; message: string }
  | { event: 'warning'; message: string }
  /** What `--syntax-check` and the `--list-*` flags print. */
  | { event: 'listing'; lines: string[] }
  /** `forecasts` counts check-mode results by how sure they are. `stats` is there with `show_custom_stats`. */
  | {
      event: 'recap'
      hosts: Map<string, Tally>
      forecasts: Map<string, number>
      stats?: CustomStats
      leftovers?: Leftovers
    }

/** Receives events whose secrets are masked. */
export type Listener = (event: RunEvent) => void

/** Takes events before masking, when a loop's label is still a value and not text. */
export type Emit = (event: RunEvent<Value>) => void
