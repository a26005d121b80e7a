// The `ctx` of one call of a module.
import type { Cloud } from '../gcp/cloud.js'
import type { Caller, Cluster } from '../kube/cluster.js'
import type { CheckMode, Clusters } from '../kube/clusters.js'
import type { PendingReactions } from '../kube/reactions/pending.js'
import { hasWrittenToCluster } from '../kube/reactions/programs.js'
import type { Doubts } from '../machine/doubts.js'
import type { Files } from '../machine/files/files.js'
import type { FileForecast } from '../machine/files/forecast.js'
import type { FileSettings } from '../machine/files/reader.js'
import { Processes, type Finished, type JobRunner } from '../machine/processes/processes.js'
import { fromJson, type Json, type JsonObject } from '../values/json.js'
import type { Dict } from '../values/value.js'
import type { ModuleContext, ModuleResult } from './define.js'
import type { Visit } from './on-host.js'
import type { RenderedTemplate } from './schema.js'
import { learnSecretObjects } from './secrets/learn-objects.js'
import { learnCredentials, learnText, learnValues } from './secrets/learn-values.js'
import type { Secrets } from './secrets/secrets.js'

/** The settings of one call of a module. */
export interface Invocation extends FileSettings {
  checkMode: CheckMode
  diffMode: boolean
  signal: AbortSignal
  env: NodeJS.ProcessEnv
  /** For a cluster module that acts from another host, whose environment `env` then is. */
  visit?: Visit | undefined
  /** In place of the one that the arguments name. */
  cluster?: Cluster
  author?: Caller['author']
  progress?: (message: string) => void
  /** Calls with the same `task`, such as a loop's, do not repeat a request that timed out. */
  task?: object
  /** Given by a play, for a task of its forecast. */
  doubts?: Doubts
  /** Receives the secrets that only this task's messages must hide. */
  ownSecrets?: Secrets
  vaultPasswords?: string[]
  /** Only a playbook has the variables for these. */
  interpreterFor?: ModuleContext['interpreterFor']
  noLog?: boolean
  /** Called if the module fails with an `UnsupportedError`. */
  onUnsupported?: () => void
  runJob?: JobRunner | undefined
  renderTemplates?: (given: Json) => Promise<RenderedTemplate[]>
}

/** What a module shares with those that it invokes. */
export type TaskContext = Omit<ModuleContext, 'given'>

/** What a call has to report besides its result. */
export interface Notes {
  warnings: Set<string>
  hasWrittenByProgram?: boolean
  /** How sure a check-mode result is. */
  grade?: 'verified' | 'estimated' | 'unknown'
}

/** What a context needs of the `ModuleRuntime`. */
interface Runtime {
  secrets: Secrets
  reactions: PendingReactions
  fileForecast: FileForecast
  programFolders: string[]
  recordMetric: ModuleContext['recordMetric']
  loadClusters(): Promise<Clusters>
  loadCloud(): Promise<Cloud>
  guardedEnv(env: NodeJS.ProcessEnv, checkMode: CheckMode, cwd: string): Promise<NodeJS.ProcessEnv>
  filesFor(settings: FileSettings, checkMode: CheckMode, doubts?: Doubts): Files
  run(name: string, args: Dict, shared: TaskContext, invocation: Invocation): Promise<ModuleResult>
}

export function contextFor(runtime: Runtime, invocation: Invocation, notes: Notes): TaskContext {
  const { checkMode, diffMode, signal, env, visit, vaultPasswords: passwords } = invocation
  const secretsIn = (text: string): string[] => runtime.secrets.find(text).map(span => text.slice(...span))
  const warn = (message: string): void => void notes.warnings.add(message)
  const estimated = (): void => void (notes.grade = notes.grade === 'unknown' ? 'unknown' : 'estimated')
  const unknown = (): void => void (notes.grade = 'unknown')
  const awaitControllers = (): Promise<void> | undefined => runtime.reactions.awaitAll(signal)
  const afterProgram = (commandLine: string[], { stdout }: Finished): void =>
    void (notes.hasWrittenByProgram ||= hasWrittenToCluster(commandLine, stdout))
  const foreignEnv = (own: NodeJS.ProcessEnv, cwd: string): Promise<NodeJS.ProcessEnv> =>
    runtime.guardedEnv(own, 'off', cwd)
  const processesFor = (runJob: JobRunner | undefined): Processes =>
    new Processes(
      { ...invocation, awaitControllers, afterProgram, foreignEnv, runJob },
      checkMode !== 'off',
      runtime.programFolders,
    )
  const ctx: TaskContext = {
    checkMode: checkMode !== 'off',
    mode: checkMode,
    diffMode,
    signal,
    env,
    warn,
    awaitControllers,
    markSecret: text => learnText(runtime.secrets, text),
    markSecretObjects: value => learnSecretObjects(runtime.secrets, value),
    withhold: values => {
      learnCredentials(runtime.secrets, values)
      if (invocation.ownSecrets) learnValues(invocation.ownSecrets, values)
    },
    vault: passwords?.length ? { passwords, secretsIn } : undefined,
    files: visit?.files ?? runtime.filesFor(invocation, checkMode, invocation.doubts),
    hostFiles: visit?.files,
    processes: processesFor(invocation.runJob),
    recordMetric: runtime.recordMetric,
    noLog: invocation.noLog ?? false,
    interpreterFor: invocation.interpreterFor ?? (() => Promise.resolve(undefined)),
    progress: message => invocation.progress?.(message),
    // The caller has more to do afterwards, so this one's program cannot be left to run alone.
    invoke: (name, args: JsonObject) =>
      runtime.run(name, fromJson(args) as Dict, { ...ctx, processes: processesFor(undefined) }, invocation),
    compute: async connection => {
      if (ctx.checkMode) notes.grade ??= 'verified'
      const isComplete = checkMode === 'forecast'
      const checking = { owner: isComplete ? runtime : ctx, isComplete, estimated, unknown }
      return (await runtime.loadCloud()).open(connection, ctx, ctx.checkMode ? checking : undefined)
    },
    cluster: async (connection = {}) => {
      if (invocation.cluster) return invocation.cluster
      if (ctx.checkMode) notes.grade ??= 'verified'
      if (checkMode === 'forecast' && runtime.fileForecast.isClusterInDoubt) estimated()
      const { author } = invocation
      const caller = { author, signal, warn, estimated, unknown, progress: (message: string) => ctx.progress(message) }
      const [clusters, task] = [await runtime.loadClusters(), invocation.task ?? ctx]
      return visit
        ? clusters.openOn(visit, connection, env, checkMode, caller, task)
        : clusters.open(connection, env, checkMode, caller, task)
    },
  }
  return ctx
}
