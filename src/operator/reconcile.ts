import { setMaxListeners } from 'node:events'
import type { Write } from '../kube/client/store.js'
import type { Cluster } from '../kube/cluster.js'
import { isTerminating, uidOf, type Target } from '../kube/object/resource.js'
import { readThenWrite } from '../kube/write/read-then-write.js'
import { LONGEST_MS } from '../playbook/run/task/timeout.js'
import { InputError, messageOf } from '../values/input-error.js'
import { listAt, numberAt, textAt, type JsonObject } from '../values/json.js'
import { parseDuration } from './duration.js'
import type { History } from './history.js'
import { play, type Played } from './run.js'
import type { Operator } from './settings.js'
import { conditionsOf, observedGenerationOf, saysAlready, withVerdict, type Verdict } from './status.js'
import type { Watch } from './watches.js'
import { RunWrites, markOf, type ObjectChange } from './writes.js'

const ANNOTATION = 'ansible.sdk.operatorframework.io/'
/** The API server refuses a longer message in a condition of the usual type. */
const LONGEST_MESSAGE = 32_000

export interface Reconciled extends Played {
  /** As the run saw it. */
  resource: JsonObject
  isFinalizing: boolean
  changes: ObjectChange[]
  /** From the resource's annotation. */
  periodMs?: number
}

/** One resource's turn: its finalizer, its conditions, and the run between them. */
export class Reconcile {
  /** The `markOf` each of its writes, the run's included. */
  readonly marks = new Set<string>()
  /** The generation that the run has seen, or has itself made of that. */
  generation: number | undefined

  constructor(
    private readonly operator: Operator,
    private readonly watch: Watch,
    private readonly target: Target,
    private readonly history: History,
    private readonly onObject: (target: Target, object: JsonObject) => void,
  ) {}

  /** Undefined if there is nothing to do: the resource is gone, or is going without our finalizer. */
  async run(): Promise<Reconciled | undefined> {
    const { operator, watch } = this
    const finalizer = watch.finalizer?.name
    let resource = await operator.cluster.store.get(this.target)
    if (!resource) return undefined
    const isFinalizing = isTerminating(resource)
    if (isFinalizing && !(finalizer && finalizersOf(resource).includes(finalizer))) return undefined
    if (finalizer && !finalizersOf(resource).includes(finalizer))
      resource = await this.setFinalizers(resource, live =>
        isTerminating(live) ? finalizersOf(live) : [...new Set([...finalizersOf(live), finalizer])],
      )
    // It was deleted before the finalizer was on.
    if (!resource || isTerminating(resource) !== isFinalizing) return undefined

    this.generation = generationOf(resource)
    // A CRD may drop observedGeneration. After a restart nothing then says that the resource was edited.
    const observed = observedGenerationOf(resource) ?? this.history.generation ?? this.generation
    if (conditionsOf(resource).length === 0 || observed !== this.generation)
      resource = await this.setStatus(resource, { state: 'running' }, false)
    if (!resource) return undefined
    // A generation that came meanwhile is this run's.
    this.generation = generationOf(resource)
    const reconciled = await this.play(resource, isFinalizing)
    // What the run did is reported, even if its status cannot be written.
    await this.conclude(reconciled).catch((error: unknown) => {
      if (!reconciled.failures.includes(messageOf(error))) reconciled.failures.push(messageOf(error))
    })
    return reconciled
  }

  private async conclude({ resource, isFinalizing, failures, tally, changes, requeueMs }: Reconciled): Promise<void> {
    if (requeueMs !== undefined && failures.length === 0) return
    const finalizer = this.watch.finalizer?.name
    const result = tally && {
      ok: tally.ok,
      changed: tally.changed,
      skipped: tally.skipped,
      failures: tally.failed,
      completion: new Date().toISOString().replace('Z', '000+00:00'),
    }
    const message = failures.join('\n').slice(0, LONGEST_MESSAGE).toWellFormed()
    await this.setStatus(
      resource,
      { state: failures.length ? 'failed' : 'succeeded', message, result },
      changes.length > 0,
    )
    if (isFinalizing && failures.length === 0)
      await this.setFinalizers(resource, live => finalizersOf(live).filter(each => each !== finalizer))
  }

  private async play(resource: JsonObject, isFinalizing: boolean): Promise<Reconciled> {
    const { operator, watch, target } = this
    const { cluster, lasting, runTimeoutMs } = operator
    const annotation = (name: string): string | undefined =>
      textAt(resource, 'metadata', 'annotations', ANNOTATION + name)
    const period = annotation('reconcile-period')
    let periodMs: number | undefined
    try {
      periodMs = period === undefined ? undefined : parseDuration(period, `${ANNOTATION}reconcile-period`)
    } catch (error) {
      return { resource, isFinalizing, changes: [], failures: [messageOf(error)], warnings: [], output: [] }
    }

    const stopper = new AbortController()
    const { signal } = stopper
    setMaxListeners(0, signal)
    const stop = (): void => stopper.abort(cluster.signal.reason)
    const late = (): void =>
      stopper.abort(new InputError(`The run took over ${runTimeoutMs / 1000} s, and was stopped.`))
    const timer = runTimeoutMs ? setTimeout(late, Math.min(runTimeoutMs, LONGEST_MS)) : undefined
    cluster.signal.addEventListener('abort', stop)
    const owner = operator.injectsOwner ? resource : undefined
    const onObject = (place: Target, object: JsonObject): void => {
      // The run's own edit of the spec starts no other, so the conditions must speak of it.
      const isOwnEdit = uidOf(object) === uidOf(resource) && writes.marks.has(markOf(object))
      if (isOwnEdit && generationOf(object) === (this.generation ?? NaN) + 1) this.generation = generationOf(object)
      this.onObject(place, object)
    }
    const writes: RunWrites = new RunWrites({
      cluster: cluster.id,
      kubeconfig: operator.options.env.KUBECONFIG,
      owner,
      signal,
      onObject,
    })
    const modules = operator.newRuntime(writes)
    const verbosity = /^[0-7]$/.test(annotation('verbosity') ?? '')
      ? Number(annotation('verbosity'))
      : operator.verbosityOf(watch)
    // An observer stands beside the operator in production, so no task may write.
    const options = { ...operator.options, signal, verbosity, ignoresCheckMode: operator.options.check }
    try {
      cluster.signal.throwIfAborted()
      const listener = operator.listenerFor(watch, [target.namespace, target.name].filter(Boolean).join('/'), options)
      const played = await play({ watch, resource, isFinalizing, options, modules, lasting, listener })
      const changes = writes.changes.map(each => ({ ...each, object: modules.secrets.mask(each.object) }))
      return { ...played, resource, isFinalizing, changes, periodMs }
    } finally {
      clearTimeout(timer)
      cluster.signal.removeEventListener('abort', stop)
      for (const mark of writes.marks) this.marks.add(mark)
      await modules.close()
    }
  }

  /** Unless `isNews`, conditions that say this already are left as they are, with their times and counts. */
  private async setStatus(resource: JsonObject, verdict: Verdict, isNews: boolean): Promise<JsonObject | undefined> {
    const { watch, target, history } = this
    if (!watch.manageStatus || !target.resource.subresources.includes('status')) return resource
    if (history.dropsConditions && !isNews && conditionsOf(resource).length === 0) return resource
    const plan = (live: JsonObject): JsonObject | undefined => {
      const conditions = withVerdict(conditionsOf(live), verdict, this.generation, new Date())
      return isNews || !saysAlready(conditionsOf(live), conditions) ? { status: { conditions } } : undefined
    }
    if (!plan(resource)) return resource
    const after = await this.patch({ ...target, subresource: 'status' }, resource, plan)
    history.dropsConditions = after !== undefined && conditionsOf(after).length === 0
    return after
  }

  private setFinalizers(resource: JsonObject, wanted: (live: JsonObject) => string[]): Promise<JsonObject | undefined> {
    return this.patch(this.target, resource, live => ({ metadata: { finalizers: wanted(live) } }))
  }

  /** Gives the resource as it is afterwards. Undefined if it has gone, or another has taken its name. */
  private async patch(
    target: Target,
    resource: JsonObject,
    plan: (live: JsonObject) => JsonObject | undefined,
  ): Promise<JsonObject | undefined> {
    if (this.operator.options.check) return resource
    const isSame = (live: JsonObject | undefined): live is JsonObject => uidOf(live) === uidOf(resource)
    const planned = (live: JsonObject | undefined): Write | undefined => {
      const body = isSame(live) && plan(live)
      return body ? { verb: 'patch', type: 'merge', body } : undefined
    }
    const { after, changed } = await readThenWrite(this.cluster, target, planned)
    if (after && changed) this.marks.add(markOf(after))
    return isSame(after) ? after : undefined
  }

  private get cluster(): Cluster {
    return this.operator.cluster
  }
}

export const generationOf = (resource: JsonObject): number | undefined => numberAt(resource, 'metadata', 'generation')

const finalizersOf = (resource: JsonObject): string[] => listAt(resource, 'metadata', 'finalizers').map(String)
