import type { Connection as GoogleConnection } from '../gcp/api.js'
import type { Compute } from '../gcp/compute.js'
import type { Cluster } from '../kube/cluster.js'
import type { CheckMode } from '../kube/clusters.js'
import type { Connection } from '../kube/login/identity.js'
import type { Files } from '../machine/files/files.js'
import type { HostFiles } from '../machine/files/host-files.js'
import type { Processes } from '../machine/processes/processes.js'
import type { Json, JsonObject } from '../values/json.js'
import type { MetricUpdate } from './metric.js'
import type { ArgumentSchema, Arguments, Signature } from './schema.js'

export interface ModuleResult extends JsonObject {
  changed?: boolean
  failed?: boolean
  skipped?: boolean
  msg?: Json
  /** `{before, after, before_header, after_header}`, or a list of them. */
  diff?: Json
}

/** What it takes to keep a vault's values encrypted in a file of ours. */
export interface VaultAccess {
  passwords: string[]
  /** The parts of a text that are known to be secret. */
  secretsIn(text: string): string[]
}

/** What a module can do. It gets capabilities, never variables. */
export interface ModuleContext {
  checkMode: boolean
  /** Which sort of check mode. */
  mode: CheckMode
  diffMode: boolean
  signal: AbortSignal
  /** The process's environment with the task's `environment` laid over it. */
  env: NodeJS.ProcessEnv
  /** An argument as the task gave it, under any alias. Unlike `args`, this tells a null from one that was left out. */
  given(argument: string): Json | undefined
  /** In check mode, nothing written through it is stored. */
  cluster(connection?: Connection): Promise<Cluster>
  /** Google's Compute Engine. In check mode it sends no write. */
  compute(connection: GoogleConnection): Promise<Compute>
  /** Waits for what Kubernetes' controllers do about earlier writes. `cluster` and `processes` need no call of it. */
  awaitControllers(): Promise<void> | undefined
  files: Files
  /** Set if a cluster module acts from another host. `files` and `env` are then that host's, and `processes` is not. */
  hostFiles?: HostFiles | undefined
  processes: Processes
  /** The program that the user has chosen for `shell` lines, or for scripts in a language such as `python`. */
  interpreterFor(language: string): Promise<string | undefined>
  /** The task has `no_log`, so nothing of it may be logged. */
  noLog: boolean
  /** Says how a wait or a long piece of work is going. */
  progress(message: string): void
  warn(message: string): void
  /** Keeps a value out of diffs, messages and printed results for the rest of the run. */
  markSecret(text: string): void
  /** The same for the values of each Kubernetes Secret in it. Those in arguments, requests and results need no call. */
  markSecretObjects(value: Json): void
  /** Keeps values, any of which may be a password, out of the messages that this task prints. */
  withhold(values: Json): void
  /** Only a play that was given a vault password has it. */
  vault?: VaultAccess
  /** Only an operator that serves metrics has it. */
  recordMetric?: ((update: MetricUpdate) => void) | undefined
  invoke(name: string, args: JsonObject): Promise<ModuleResult>
}

/** What `trueup doc` shows. */
export interface Documented<Schema extends ArgumentSchema = ArgumentSchema> extends Signature<Schema> {
  summary: string
  notes?: readonly string[]
  /** Tasks, as YAML. */
  examples: string
  returns?: Record<string, string>
}

export interface ModuleDefinition<Schema extends ArgumentSchema = ArgumentSchema> extends Documented<Schema> {
  /** Without this, check mode skips the module and does not run it. */
  supportsCheckMode: boolean
  /** It still runs when a whole play is checked, because later tasks need its result. */
  joinsForecast?: boolean
  /** Outside diff mode its result has an empty `diff`, as Ansible's module does. */
  alwaysReturnsDiff?: boolean
  /** For a module that checks its own arguments: it gets them all, as a mapping, under this name. */
  gathersArgumentsIn?: string
  /** Starts the reads that may show a later call with these arguments to change nothing. False if it starts none. */
  readAhead?(args: Arguments<Schema>, ctx: ModuleContext): Promise<boolean>
  run(args: Arguments<Schema>, ctx: ModuleContext): ModuleResult | Promise<ModuleResult>
}

/** Declares a module. Its argument types, their checking and its page of `trueup doc` all derive from this. */
export function defineModule<const Schema extends ArgumentSchema>(
  definition: ModuleDefinition<Schema>,
): ModuleDefinition {
  return definition as unknown as ModuleDefinition
}
