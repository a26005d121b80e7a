import type { Doubts } from '../../machine/doubts.js'
import type { Invocation } from '../../module/context.js'
import type { ModuleRuntime } from '../../module/runtime.js'
import type { Installs } from '../../python/install.js'
import type { Workers } from '../../python/workers.js'
import type { Agents } from '../../remote/agents.js'
import type { Unknowns } from '../../values/unknowns.js'
import type { Dict } from '../../values/value.js'
import type { CustomStats, Emit, Leftovers, StartedTask, Tally } from '../events.js'
import type { Inventory, InventoryHost } from '../inventory/inventory.js'
import type { Collections } from '../load/collections.js'
import type { Play, Role, Step, Task } from '../model.js'
import type { Plugins } from '../plugins/plugins.js'
import type { Controller } from '../plugins/python/controller.js'
import type { PythonPlugins } from '../settings/python-plugins.js'
import type { Settings } from '../settings/settings.js'
import type { Sources } from '../sources.js'
import type { FactCache } from '../variables/fact-cache.js'
import type { InventoryVars } from '../variables/inventory-vars.js'
import type { Login } from '../variables/login.js'
import type { VaultSecret } from '../vault.js'
import type { Slots } from './slots.js'

/** What the executor tells the record of an app, which must know whether the run was whole. */
export interface AppHooks {
  authorOf(task: StartedTask, host: string): Invocation['author']
  /** A module has failed, whatever `failed_when` or `until` makes of that. */
  moduleFailed(task: StartedTask, host: string): void
  /** What it throws ends the run. */
  taskEnded(task: Task, host: string, result: Dict, inclusions?: { target: string; steps: Step[] }[]): Promise<void>
  endedEarly(verb: string): void
  /** By `--limit` or `--shard`. */
  leftOut(host: string): void
  /** After the last play. It may prune. */
  finish(run: Run, plays: Play[], status: number): Promise<Leftovers>
}

/** The command's flags, with the settings filled in where a flag was not given. */
export interface RunOptions {
  playbooks: string[]
  /** `--playbook-dir`, for a command that has no playbook. */
  playbookFolder?: string | undefined
  inventory: string[]
  /** More folders of modules. */
  modulePath: string[]
  limit: string | undefined
  /** `I/N` */
  shard: string | undefined
  /** Each as it follows `-e`, or a mapping of plain data. */
  extraVars: (string | Dict)[]
  vaultIds: string[]
  /** Their passwords, if those have been read already. */
  vaultSecrets?: VaultSecret[]
  tags: string[]
  skipTags: string[]
  startAtTask: string | undefined
  /** Ask before each task. */
  step: boolean
  connection: string
  login: Login
  become: boolean
  becomeUser: string
  forks: number
  forceHandlers: boolean
  flushCache: boolean
  check: boolean
  /** Makes `check` hold for every task, even one with `check_mode: false`. */
  ignoresCheckMode?: boolean
  forecast: boolean
  readsAhead: boolean
  diff: boolean
  legacy: boolean
  detailedExitcode: boolean
  verbosity: number
  /** What to print in place of running anything. */
  inspect: ('syntax' | 'hosts' | 'tasks' | 'tags')[]
  settings: Settings
  env: NodeJS.ProcessEnv
  signal: AbortSignal
  app?: AppHooks
  supervisor?: Supervisor
  /** Asks the user. Gives undefined where there is no terminal, unless `fromPipe` lets piped input answer. */
  ask: (
    prompt: string,
    how: { hidden: boolean; fromPipe?: boolean; signal: AbortSignal },
  ) => Promise<string | undefined>
}

/** What records a saved plan, or holds a run to one. */
export interface Supervisor {
  /** While a plan is recorded: the run's values that cannot be known. */
  readonly unknowns?: Unknowns
  /** The run is to end, so no task is tried again, and no failure is excused. */
  readonly refusal?: Error | undefined
  /** Before any playbook is read. It may refuse the run by throwing. */
  begin(run: Run): void
  /** The first task waits for it. */
  readonly ready?: Promise<unknown> | undefined
  /** A task is about to be called, for one host and one item. Gives what to call when that has ended. */
  enter(call: SupervisedCall): (result: Dict, hidesDiff: boolean) => void
}

export interface SupervisedCall {
  readonly run: Run
  readonly task: Task
  readonly started: StartedTask
  readonly host: HostState
  readonly isCensored: boolean
  readonly doubts?: Doubts
  /** Set if it runs on another host. */
  readonly target?: object | undefined
}

/** What lasts from the first play to the recap. */
export interface Run {
  options: RunOptions
  sources: Sources
  modules: ModuleRuntime
  installs: Installs
  workers: Workers
  agents: Agents
  controller: Controller
  plugins: Plugins
  pythonPlugins: PythonPlugins
  /** By `plugin_filters_cfg`. */
  rejectedModules: Set<string>
  collections: Collections
  factCache: FactCache
  inventory: Inventory
  /** What `add_host` and `group_by` did, to be done again when the inventory is refreshed. */
  inventoryEdits: ((inventory: Inventory) => unknown)[]
  inventoryVars: InventoryVars
  extraVars: Dict
  hosts: Map<string, HostState>
  /** Tasks that were started with `async`. */
  jobs: Map<string, Job>
  forecasts: Map<string, number>
  stats: CustomStats
  unstoredPasswords: Map<string, string>
  /** A checked task would have changed a cluster, so what controllers would do next is not known. */
  hasWouldBeChanges: boolean
  /** A task has reported `drift`, which it may have left alone. */
  hasDrift: boolean
  /** `--start-at-task`, until that task is reached. */
  startAtTask: string | undefined
  /** `--step`, until the user says to continue. */
  isStepping: boolean
  /** See these two in templating/engine.ts. */
  textResults: Set<string>
  printedTexts: Map<string, string>
  emit: Emit
}

/** One batch of hosts going through a play. */
export interface PlayRun {
  run: Run
  play: Play
  name: string
  /** The play as a whole is in check mode. */
  isChecked: boolean
  strategy: 'linear' | 'free' | 'host_pinned'
  /** Those of all batches, in the inventory's order, and any that `add_host` has added since. */
  hosts: HostState[]
  /** Those that failed in an earlier play are among them, and run nothing. */
  batch: HostState[]
  /** Those that were taken out of the play, as by `meta`. */
  ended: Set<HostState>
  /** Those that had failed out of the play when `clear_host_errors` came. */
  cleared: Set<HostState>
  isLastBatch: boolean
  /** More hosts have failed than `max_fail_percentage` allows. */
  isAborted: boolean
  /** What limits the hosts that go at their own pace: the forks, and each task's `throttle`. */
  slots: Map<string, Slots>
  notified: Map<Task, Set<HostState>>
  /** What tasks have notified since the last flush. */
  topics: Map<string, Set<HostState>>
  varsFiles: Map<HostState | undefined, Dict[]>
  /** In a forecast: by variable, the doubts about the file that has it. */
  varsFileDoubts: Map<HostState | undefined, Map<string, Doubts>>
}

export const newPlayRun = (run: Run, play: Play): PlayRun => ({
  run,
  play,
  name: '',
  isChecked: run.options.check,
  strategy: 'linear',
  hosts: [],
  batch: [],
  ended: new Set(),
  cleared: new Set(),
  isLastBatch: false,
  isAborted: false,
  slots: new Map(),
  notified: new Map(),
  topics: new Map(),
  varsFiles: new Map(),
  varsFileDoubts: new Map(),
})

/** Where a host stands among the blocks of one play. */
export interface Course {
  /** The blocks around it whose `rescue` it has yet to enter. Other hosts may be in it already. */
  rescues: { isUnderWay: boolean }[]
  /** How many of the blocks around it have an `always` that it has yet to reach. */
  cleanups: number
  /** `force_handlers` is on, and it has yet to reach the end of this section. */
  awaitsFlush: boolean
  /** Which of the play's sections it is in. */
  section: number
  /** A failure is taking it to the next of those, or else out of the play. */
  isFailing: boolean
  /** `clear_host_errors` has forgiven its last failure, so it goes on after an `always`. */
  isCleared: boolean
  /** It was unreachable until `clear_host_errors`, and has yet to catch up. */
  isAway: boolean
  /** It failed with nothing left to run. Ansible counts only these towards `max_fail_percentage`. */
  isLost: boolean
  /** What it would still run of its section if its failure were cleared; null if it would not go on at all. */
  rest?: Step[] | null
}

export const newCourse = (): Course => ({
  rescues: [],
  cleanups: 0,
  awaitsFlush: false,
  section: 0,
  isFailing: false,
  isCleared: false,
  isAway: false,
  isLost: false,
})

export class HostState {
  /** From `include_vars`. */
  readonly includedVars: Dict = new Map()
  /** From `set_fact` and `register`. */
  readonly setFacts: Dict = new Map()
  readonly tally: Tally = { ok: 0, changed: 0, unreachable: 0, failed: 0, skipped: 0, rescued: 0, ignored: 0 }
  /** In this play: the roles of which a task has run, the identities of those that are done, and those that `end_role` left. */
  readonly roles = { begun: new Set<Role>(), done: new Set<string>(), left: new Set<Role>() }
  /** In a forecast: by variable, the doubts of the task that set it. */
  readonly doubts = new Map<string, Doubts>()
  /** In a forecast: a file of variables could not be read, so any name may be defined in the real run. */
  lacksVariables = false
  /** The same for its facts, if it is a pod that does not exist yet. */
  lacksFacts = false
  /** It failed outside any block with a `rescue`. */
  failed = false
  /** It runs nothing more, not even a `rescue` or an `always`. */
  isUnreachable = false
  /** A batch ended with it unreachable. As in Ansible, `clear_host_errors` then holds only for one play. */
  wasLeftUnreachable = false
  course = newCourse()

  constructor(
    public entry: InventoryHost,
    readonly facts: Dict,
  ) {}

  get name(): string {
    return this.entry.name
  }
}

/** It takes no part in the steps that the others are going through. */
export const isAbsent = (host: HostState): boolean => host.isUnreachable || host.course.isAway

export function stateOf(run: Run, entry: InventoryHost): HostState {
  const host = run.hosts.get(entry.name) ?? new HostState(entry, run.factCache.open(entry.name))
  run.hosts.set(entry.name, host)
  host.entry = entry
  return host
}

export interface Job {
  done: Promise<void>
  /** Resolves if the job has started a program that can outlive the run, to a function that lets it. */
  detachable?: Promise<() => void>
  result?: Dict
  /** Under `async_dir`, for later runs. */
  file?: string | undefined
  isErased?: boolean
}
