import type { Cloud } from '../gcp/cloud.js'
import type { ClusterPool } from '../kube/cluster-pool.js'
import type { Caller, Cluster } from '../kube/cluster.js'
import type { CheckMode, Clusters } from '../kube/clusters.js'
import type { Guard } from '../kube/gateway/guard.js'
import type { Session } from '../kube/gateway/session.js'
import type { Interceptor } from '../kube/interceptor.js'
import { PendingReactions } from '../kube/reactions/pending.js'
import { AFTER_PROGRAM } from '../kube/reactions/programs.js'
import { ReadAhead } from '../kube/read-ahead.js'
import type { Doubts } from '../machine/doubts.js'
import { Files } from '../machine/files/files.js'
import { FileForecast } from '../machine/files/forecast.js'
import type { FileSettings } from '../machine/files/reader.js'
import { InputError } from '../values/input-error.js'
import { mergeObjects, type Json } from '../values/json.js'
import { isDict, type Dict, type Value } from '../values/value.js'
import { OWN_ACTION_GROUPS } from './action-groups.js'
import { checkArguments, givenArgument } from './check-arguments.js'
import { contextFor, type Invocation, type Notes, type TaskContext } from './context.js'
import type { ModuleContext, ModuleDefinition, ModuleResult } from './define.js'
import { UnsupportedError, detailsOf } from './failure.js'
import type { Registry } from './registry.js'
import type { ArgumentSchema, Arguments } from './schema.js'
import { learnSecretObjects } from './secrets/learn-objects.js'
import { learnText } from './secrets/learn-values.js'
import { maskedForCaller } from './secrets/masking.js'
import { messageWithLines } from './secrets/rendered-lines.js'
import { Secrets } from './secrets/secrets.js'

export type { CheckMode }

export interface RuntimeParts {
  /** One that outlives the run, and is the caller's to close. */
  pool?: ClusterPool
  interceptor?: Interceptor
  recordMetric?: ModuleContext['recordMetric']
}

const OWN_LOGIN = ['kubeconfig', 'context', 'host', 'api_key']
const MISSING = /not found|does not (exist|serve)|Failed to find|no matches for kind/i

/** Runs modules, and holds what they share for one run. Close it when the run ends. */
export class ModuleRuntime {
  readonly secrets = new Secrets()
  readonly reactions = new PendingReactions()
  readonly readAhead = new ReadAhead()
  readonly fileForecast = new FileForecast()
  private clusters: Promise<Clusters> | undefined
  private ownPool: ClusterPool | undefined
  private guard: Promise<Guard> | undefined
  private cloud: Promise<Cloud> | undefined

  constructor(
    readonly registry: Registry,
    readonly programFolders: string[] = [],
    private readonly shared: RuntimeParts = {},
  ) {}

  /** As `invoke`, for a result that leaves the program. */
  async invokeForCaller(name: string, args: Dict, invocation: Invocation): Promise<ModuleResult> {
    const ownSecrets = new Secrets(this.secrets)
    return maskedForCaller(await this.invoke(name, args, { ...invocation, ownSecrets }), this.secrets, ownSecrets)
  }

  /** Never throws: whatever goes wrong is a failed result. Nothing in it is masked. */
  async invoke(name: string, args: Dict, invocation: Invocation): Promise<ModuleResult> {
    const notes: Notes = { warnings: new Set() }
    const result = await this.run(name, args, contextFor(this, invocation, notes), invocation).catch(
      (error: unknown): ModuleResult => {
        if (error instanceof UnsupportedError) invocation.onUnsupported?.()
        return { ...detailsOf(error), failed: true, msg: messageWithLines(error, this.secrets) }
      },
    )
    // Only after the module has ended, so that its own reads after running helm are not delayed.
    if (notes.hasWrittenByProgram) this.reactions.expect([AFTER_PROGRAM])
    const whole: ModuleResult = mergeObjects(result, { changed: result.changed ?? false })
    if (notes.warnings.size) whole.warnings = [...notes.warnings]
    const mayLackObjects =
      whole.failed && (notes.grade === 'unknown' || (notes.grade && this.fileForecast.isClusterInDoubt))
    if (mayLackObjects && typeof whole.msg === 'string' && MISSING.test(whole.msg)) invocation.doubts?.noteUnknowable()
    if (notes.grade && !whole.failed) whole.forecast = notes.grade
    if (!invocation.diffMode && 'diff' in whole) {
      const { alwaysReturnsDiff, gathersArgumentsIn: isForeign } = await this.registry.load(name)
      if (alwaysReturnsDiff && result.diff) whole.diff = []
      else if (!isForeign) delete whole.diff
    }
    learnSecretObjects(this.secrets, whole)
    return whole
  }

  /** For a call that is expected soon. Whatever is wrong with it is that call's to report. */
  async startReadingAhead(
    name: string,
    args: Dict,
    settings: Omit<Invocation, 'checkMode' | 'diffMode'>,
  ): Promise<boolean> {
    const invocation: Invocation = { ...settings, checkMode: 'off', diffMode: false }
    const { definition, checked, ctx } = await this.prepare(
      name,
      args,
      contextFor(this, invocation, { warnings: new Set() }),
    )
    await renderTemplatesIn(checked, definition, invocation)
    return (await definition.readAhead?.(checked, ctx)) ?? false
  }

  /** Starts the proxy early, if a task that was just loaded will be the first to use the default cluster. */
  expect(name: string, argumentSources: Value[], env: NodeJS.ProcessEnv): void {
    const { k8s, okd, oc } = OWN_ACTION_GROUPS
    if (this.clusters || ![k8s, okd, oc].some(group => group.test(name))) return
    if (argumentSources.some(given => !isDict(given) || OWN_LOGIN.some(key => given.has(key)))) return
    // If there is no cluster, the task says so when it runs.
    this.loadClusters()
      .then(clusters => clusters.startEarly(env))
      .catch(() => undefined)
  }

  /**
   * The whole environment for code that is not ours. In check mode, or if `intercepts`, its logins lead through the
   * gateway. Ask before each task, so that a changed kubeconfig is followed.
   */
  async guardedEnv(env: NodeJS.ProcessEnv, checkMode: CheckMode, cwd = process.cwd()): Promise<NodeJS.ProcessEnv> {
    return checkMode === 'off' && !this.intercepts(env) ? env : (await this.guardFor(env, checkMode, cwd)).env
  }

  /** Whether foreign code with this environment goes through the gateway even outside check mode. */
  intercepts(env: NodeJS.ProcessEnv): boolean {
    return this.shared.interceptor?.coversProgram?.(env) ?? false
  }

  /** What `guardedEnv` comes from. It also tells what foreign code asks of a cluster. */
  async guardFor(env: NodeJS.ProcessEnv, checkMode: CheckMode, cwd: string): Promise<Session> {
    this.guard ??= import('../kube/gateway/guard.js').then(
      async ({ Guard }) => new Guard(await this.loadClusters(), text => learnText(this.secrets, text)),
    )
    return (await this.guard).sessionFor(env, checkMode, cwd)
  }

  /** A cluster that tasks have used, with each of their logins. */
  async reopenCluster(id: string, checkMode: CheckMode, caller: Caller): Promise<Cluster[]> {
    return (await this.loadClusters()).reopen(id, checkMode, caller)
  }

  /** Whether the forecast has this pod, or an object that it may be named after. */
  async wouldMakePod(name: string): Promise<boolean> {
    return (await this.clusters)?.wouldBeNames().some(each => name.includes(each)) ?? false
  }

  async close(): Promise<void> {
    this.readAhead.clear()
    this.fileForecast.close()
    await (await this.guard)?.close()
    await (await this.clusters)?.close()
    await this.ownPool?.close()
  }

  /** This machine's files, as a task in that mode sees them. */
  filesFor(settings: FileSettings, checkMode: CheckMode, doubts?: Doubts): Files {
    return new Files(settings, checkMode !== 'off', checkMode === 'forecast' ? this.fileForecast : undefined, doubts)
  }

  /** On demand: a play that touches no cluster does not pay for the client. */
  loadClusters(): Promise<Clusters> {
    return (this.clusters ??= Promise.all([import('../kube/clusters.js'), import('../kube/cluster-pool.js')]).then(
      ([{ Clusters }, { ClusterPool }]) => {
        const { pool = (this.ownPool = new ClusterPool(this.programFolders)), interceptor } = this.shared
        return new Clusters(
          pool,
          this.reactions,
          seen => learnSecretObjects(this.secrets, seen),
          interceptor,
          this.readAhead,
        )
      },
    ))
  }

  private async prepare(
    name: string,
    args: Dict,
    shared: TaskContext,
  ): Promise<{ definition: ModuleDefinition; checked: Arguments<ArgumentSchema>; ctx: ModuleContext }> {
    learnSecretObjects(this.secrets, args)
    const definition = await this.registry.load(name)
    const { gathersArgumentsIn: gatherer } = definition
    const given: Dict = gatherer ? new Map([[gatherer, args]]) : args
    const ctx = { ...shared, given: (argument: string) => givenArgument(definition, given, argument) }
    return { definition, checked: checkArguments(definition, given, shared), ctx }
  }

  /** As `invoke`, within a call that is under way. It throws what goes wrong. */
  async run(name: string, args: Dict, shared: TaskContext, invocation: Invocation): Promise<ModuleResult> {
    const { doubts, visit } = invocation
    const { definition, checked, ctx } = await this.prepare(name, args, shared)
    if (ctx.checkMode && !definition.supportsCheckMode && !(doubts && definition.joinsForecast)) {
      if (doubts) doubts.wasSkipped = true
      return { skipped: true, msg: `${name} does not support check mode.` }
    }
    await renderTemplatesIn(checked, definition, invocation)
    if (visit) await visit.fetchFilesOf(checked)
    return definition.run(checked, ctx)
  }

  loadCloud(): Promise<Cloud> {
    return (this.cloud ??= import('../gcp/cloud.js').then(({ Cloud }) => new Cloud()))
  }

  get recordMetric(): ModuleContext['recordMetric'] {
    return this.shared.recordMetric
  }
}

async function renderTemplatesIn(
  checked: Arguments<ArgumentSchema>,
  definition: ModuleDefinition,
  { renderTemplates }: Invocation,
): Promise<void> {
  for (const [key, { type }] of Object.entries(definition.arguments)) {
    if (type !== 'templates' || checked[key] === undefined) continue
    if (!renderTemplates)
      throw new InputError(
        `'${key}' needs the variables of 'trueup play'. Here, render the file first and pass its text.`,
      )
    Object.assign(checked, { [key]: await renderTemplates(checked[key] as Json) })
  }
}
