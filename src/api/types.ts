import type { ModuleDefinition } from '../module/define.js'
import type { Status, Tally } from '../playbook/events.js'
import type { JsonObject } from '../values/json.js'

export interface InvokeOptions {
  /** Change nothing, and say what would change. */
  check?: boolean
  /** Put each change under the result's `diff`. */
  diff?: boolean
  /** Takes the place of `process.env`. */
  env?: Record<string, string | undefined>
  signal?: AbortSignal
  /** Your own modules. Each is called by its `name`, and wins over any other of that name. */
  modules?: readonly ModuleDefinition[]
}

/** Each has the meaning of the flag of its name. What is left out comes from ansible.cfg, as for the command. */
export interface PlayOptions extends InvokeOptions {
  inventory?: readonly string[]
  limit?: string
  shard?: string
  tags?: readonly string[]
  skipTags?: readonly string[]
  forks?: number
  vaultIds?: readonly string[]
  legacyTemplating?: boolean
  /** Unlike `-e`, these are data: `{{ }}` in them is never rendered. */
  extraVars?: JsonObject
  /** If it throws, the run stops and rejects with that error. */
  onEvent?: (event: PlayEvent) => void
  /** Gets the text that the command would print, as `process.stdout` would. */
  output?: { write(text: string): unknown }
}

export interface PlayOutcome {
  /** The command's exit status. */
  status: number
  /** By host. It is empty if the run could not start or go on. */
  recap: Record<string, Tally>
  /** Why the run could not start or go on. A task's failure is an event instead. */
  errors: string[]
}

interface Reported {
  task: string
  action: string
  host: string
  delegate?: string
  status: Status
  result: JsonObject
}

/** A line of `--output json`. Later versions may add events and keys. */
export type PlayEvent = { time: string } & (
  | { event: 'play'; name: string }
  | { event: 'no_hosts' }
  | { event: 'no_hosts_left' }
  | { event: 'retry_file'; path: string }
  | { event: 'task'; task: string; action: string; handler: boolean; location?: string }
  | ({ event: 'item'; label: string } & Reported)
  | ({ event: 'result'; ignored: boolean; rescued: boolean; seconds: number } & Reported)
  | { event: 'include'; task: string; target: string; hosts: string[]; label?: string }
  | { event: 'retry'; task: string; host: string; left: number }
  | { event: 'progress'; task: string; host: string; message: string }
  | { event: 'warning'; message: string }
  | {
      event: 'recap'
      hosts: Record<string, Tally>
      forecasts: Record<string, number>
      stats?: { run: JsonObject; hosts: Record<string, JsonObject> }
    }
)
