import type { ModuleRuntime } from '../../module/runtime.js'
import type { Dict } from '../../values/value.js'
import type { Listener, Tally } from '../events.js'
import type { Plugins } from '../plugins/plugins.js'
import type { Sources } from '../sources.js'

export interface RunOptions {
  playbooks: string[]
  /** Each as it follows `-e`. */
  extraVars: string[]
  check: boolean
  diff: boolean
  verbosity: number
  env: NodeJS.ProcessEnv
  signal: AbortSignal
}

/** What lasts from the first play to the recap. */
export interface Run {
  options: RunOptions
  sources: Sources
  modules: ModuleRuntime
  plugins: Plugins
  extraVars: Dict
  hosts: Map<string, HostState>
  forecasts: Map<string, number>
  emit: Listener
}

export class HostState {
  facts: Dict = new Map()
  /** From `set_fact` and `register`. */
  readonly setFacts: Dict = new Map()
  readonly tally: Tally = { ok: 0, changed: 0, unreachable: 0, failed: 0, skipped: 0, rescued: 0, ignored: 0 }
  failed = false

  constructor(readonly name: string) {}
}
