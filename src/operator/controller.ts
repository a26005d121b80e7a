import { hasStatus } from '../kube/object/errors.js'
import {
  isTerminating,
  nameOf,
  namespaceOf,
  uidOf,
  versionOf,
  type Resource,
  type Target,
} from '../kube/object/resource.js'
import { messageOf } from '../values/input-error.js'
import { canonicalJson, objectAt, type JsonObject } from '../values/json.js'
import type { DependentEvent, Dependents } from './dependents.js'
import { describeChanges, recordEvent, type Happening } from './events.js'
import { History } from './history.js'
import type { Follower } from './informer.js'
import { ownersOf, typeOf, type Owner } from './owners.js'
import { Queue } from './queue.js'
import { Reconcile, generationOf, type Reconciled } from './reconcile.js'
import type { Operator } from './settings.js'
import type { Watch } from './watches.js'
import { markOf } from './writes.js'

/** A log line names no more of a burst. */
const MOST_CAUSES = 10

/** All that is kept of a resource between its runs. */
interface Entry {
  target: Target
  uid: string | undefined
  /** What, if it changes, starts a run. */
  fingerprint: string
  causes: Set<string>
  /** The events that came during a run, some of which may turn out to be its own. */
  deferred: { cause: string; mark?: string }[]
  /** Those of the last two runs, whose events may still be on their way. */
  marks: Set<string>[]
  history: History
}

/** Keeps the resources of one entry of watches.yaml reconciled. */
export class KindController {
  readonly type: string
  readonly queue: Queue<Entry>
  private readonly entries = new Map<string, Entry>()

  /** With no `dependents`, each resource has one run and no other. */
  constructor(
    readonly watch: Watch,
    readonly resource: Resource,
    private readonly operator: Operator,
    private readonly dependents: Dependents | undefined,
  ) {
    this.type = typeOf(watch.apiVersion, watch.kind)
    this.queue = new Queue(operator.limitOf(watch), entry => this.reconcile(entry))
  }

  /** For the resources in one namespace, or in all. */
  followerOf(namespace: string | undefined): Follower {
    let unlisted: Set<Entry> | undefined
    let isStarting = true
    return {
      listing: () => {
        unlisted = new Set(
          [...this.entries.values()].filter(({ target }) => !namespace || target.namespace === namespace),
        )
        return () => {
          for (const entry of unlisted ?? []) this.forget(entry)
          unlisted = undefined
          isStarting = false
        }
      },
      seen: object => {
        const entry = this.see(object, isStarting, unlisted !== undefined)
        if (entry) unlisted?.delete(entry)
      },
      deleted: object => this.forget(this.entries.get(keyOf(namespaceOf(object), nameOf(object)))),
    }
  }

  owns(owner: Owner): boolean {
    return owner.type === this.type && this.operator.isInShard(this.keyOfOwner(owner))
  }

  onDependent({ owners, cause, mark }: DependentEvent): void {
    const keys = owners.filter(owner => owner.type === this.type).map(owner => this.keyOfOwner(owner))
    for (const key of new Set(this.watch.watchDependentResources ? keys : [])) {
      const entry = this.entries.get(key)
      if (entry) this.trigger(entry, cause, mark)
    }
  }

  private keyOfOwner({ namespace, name }: Owner): string {
    return keyOf(this.resource.namespaced ? namespace : undefined, name)
  }

  private see(object: JsonObject, isStarting: boolean, isListed: boolean): Entry | undefined {
    const [namespace, name, uid] = [namespaceOf(object), nameOf(object), uidOf(object)]
    if (!this.operator.isInShard(keyOf(namespace, name))) return undefined
    const annotations = this.watch.watchAnnotationsChanges ? objectAt(object, 'metadata', 'annotations') : {}
    const fingerprint = canonicalJson([
      uid ?? '',
      generationOf(object) ?? versionOf(object) ?? '',
      isTerminating(object),
      annotations,
    ])
    const known = this.entries.get(keyOf(namespace, name))
    if (known?.fingerprint === fingerprint) return known
    const fresh = {
      target: { resource: this.resource, namespace, name },
      causes: new Set<string>(),
      deferred: [],
      marks: [],
    }
    // One of the same name keeps its entry, so that it does not run while the old one's run is under way.
    const isNew = known?.uid !== uid
    const entry: Entry = Object.assign(known ?? fresh, {
      uid,
      fingerprint,
      history: (!isNew && known?.history) || new History(),
    })
    this.entries.set(keyOf(namespace, name), entry)
    const cause = isTerminating(object) ? 'deleted' : !isNew ? 'edited' : isStarting ? 'start' : 'created'
    // Our own patch of a resource that is being deleted has the same mark as its deletion, but no new fingerprint.
    // A list shows only the last write, and behind one of ours there may be an edit.
    this.trigger(entry, cause, isNew || isListed || isTerminating(object) ? undefined : markOf(object))
    return entry
  }

  private forget(entry: Entry | undefined): void {
    if (!entry) return
    Object.assign(entry, { uid: undefined, fingerprint: '', deferred: [] })
    this.queue.remove(entry)
    if (!this.queue.isRunning(entry)) this.entries.delete(keyOf(entry.target.namespace, entry.target.name))
  }

  private trigger(entry: Entry, cause: string, mark?: string): void {
    if (this.queue.isRunning(entry)) entry.deferred.push({ cause, mark })
    else this.enqueue(entry, cause, mark)
  }

  private enqueue(entry: Entry, cause: string, mark?: string): void {
    if (!entry.uid || (mark && entry.marks.some(marks => marks.has(mark)))) return
    if (entry.causes.size < MOST_CAUSES) entry.causes.add(cause)
    // In a tug of war with another controller, each answer comes a little later.
    const pause = isOfDependent(cause) ? entry.history.pauseMs : 0
    if (pause) this.queue.later(entry, pause, () => undefined)
    else this.queue.add(entry, cause !== 'start')
  }

  private async reconcile(entry: Entry): Promise<void> {
    const { operator, watch } = this
    const { target, history } = entry
    const [causes, began] = [[...entry.causes], performance.now()]
    entry.causes.clear()
    const turn = new Reconcile(operator, watch, target, history, (...both) => this.track(...both))
    const done = await turn
      .run()
      .catch((error: unknown): Partial<Reconciled> & Pick<Reconciled, 'failures'> => ({ failures: [messageOf(error)] }))
    entry.marks = [turn.marks, ...entry.marks.slice(0, 1)]
    if (done) {
      const whole = { warnings: [], output: [], changes: [], isFinalizing: false, ...done }
      const ended = performance.now()
      const { unsettled, isNews } = history.add(whole, {
        generation: turn.generation,
        isCheck: operator.options.check,
        isRepair: causes.every(isOfDependent),
        began,
        ended,
      })
      const seconds = (ended - began) / 1000
      operator.onReport({ ...whole, watch, namespace: target.namespace, name: target.name, causes, seconds, unsettled })
      if (done.resource && isNews && !operator.options.check)
        await this.announce(done.resource, happeningOf(whole, unsettled))
      this.schedule(entry, whole)
    }
    for (const { cause, mark } of entry.deferred.splice(0)) this.enqueue(entry, cause, mark)
    if (!entry.uid) this.entries.delete(keyOf(target.namespace, target.name))
  }

  private schedule(entry: Entry, { failures, requeueMs, periodMs }: Partial<Reconciled>): void {
    if (!this.dependents || !entry.uid) return
    const period = periodMs ?? (this.watch.periodMs || this.operator.periodMs)
    const [cause, ms] = failures?.length
      ? ['retry', entry.history.backoffMs]
      : requeueMs === undefined
        ? ['period', period || undefined]
        : ['requeue_after', requeueMs]
    if (ms !== undefined) this.queue.later(entry, ms, () => entry.causes.add(cause))
  }

  private track(target: Target, object: JsonObject): void {
    const { watch, operator } = this
    const { group, kind, namespaced } = target.resource
    const isWatched =
      operator.injectsOwner &&
      watch.watchDependentResources &&
      (namespaced || watch.watchClusterScopedResources || !this.resource.namespaced) &&
      !watch.blacklist.includes(`${group}/${kind}`)
    if (isWatched && ownersOf(object).some(owner => this.owns(owner))) this.dependents?.track(target, object)
  }

  private async announce(resource: JsonObject, happening: Happening): Promise<void> {
    const { cluster } = this.operator
    await recordEvent(cluster, resource, happening).catch((error: unknown) => {
      // A namespace that is being deleted takes no more.
      const isExpected =
        cluster.signal.aborted || hasStatus(error, 404) || messageOf(error).includes('being terminated')
      if (!isExpected) this.operator.warn(`Cannot record an Event: ${messageOf(error)}`)
    })
  }
}

const isOfDependent = (cause: string): boolean => cause.includes(' was ')

const keyOf = (namespace: string | undefined, name: string): string => `${namespace ?? ''}/${name}`

function happeningOf({ failures, changes }: Pick<Reconciled, 'failures' | 'changes'>, unsettled: string[]): Happening {
  if (failures.length) return { type: 'Warning', reason: 'Failed', message: failures.join('\n') }
  if (unsettled.length)
    return { type: 'Warning', reason: 'NotConverging', message: `Every run changes ${unsettled.join('; ')}` }
  return { type: 'Normal', reason: 'Changed', message: describeChanges(changes) }
}
