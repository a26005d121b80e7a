import { randomUUID } from 'node:crypto'
import type { Write } from '../../kube/client/store.js'
import type { Cluster } from '../../kube/cluster.js'
import type { CheckMode } from '../../kube/clusters.js'
import type { Attempt, Author, Destination, Interceptor } from '../../kube/interceptor.js'
import { uidOf, type Target } from '../../kube/object/resource.js'
import type { ModuleRuntime } from '../../module/runtime.js'
import type { Leftovers, Listener, StartedTask } from '../../playbook/events.js'
import type { Play, Task } from '../../playbook/model.js'
import type { AppHooks, Run } from '../../playbook/run/state.js'
import { InputError, messageOf } from '../../values/input-error.js'
import { textAt, type JsonObject } from '../../values/json.js'
import { dictOf } from '../../values/value.js'
import type { Logins } from './access.js'
import { conclude, type Ending } from './conclude.js'
import type { Held } from './contents.js'
import { Coverage } from './coverage.js'
import { RecordError, titleOf, type Entry } from './format.js'
import type { AppOptions } from './options.js'
import { Tracker } from './tracker.js'

export interface AppParts extends AppOptions {
  isChecked: boolean
  listener: Listener
}

const taskOf = (started: StartedTask): Task => started.details().identity as Task

/** One run with `--app`. It hears of requests as an interceptor, and of tasks from the executor. */
export class App implements Interceptor, AppHooks {
  private readonly runId = randomUUID()
  private readonly startedAt = Date.now()
  private readonly coverage = new Coverage()
  private readonly trackers = new Map<string, Tracker>()
  private readonly concluded = new Set<Tracker>()
  private readonly seen = new Set<string>()
  private readonly readings: Promise<unknown>[] = []
  private modules: ModuleRuntime | undefined
  private fault: RecordError | undefined
  /** The tasks have ended, so any request is the pruning's own. */
  private isEnding = false
  private onDelete: ((held: Held) => void) | undefined

  constructor(private readonly parts: AppParts) {}

  async around(modules: ModuleRuntime, run: () => Promise<number>): Promise<number> {
    this.modules = modules
    try {
      return await run()
    } finally {
      await this.close()
    }
  }

  read(target: Target, object: JsonObject | undefined, from: Destination): void {
    if (this.isEnding) return
    if (object) this.seen.add(uidOf(object) ?? '')
    this.trackerOf(from).read(target, object, from)
  }

  declare(from: Destination, declared?: { target: Target; object: JsonObject }): void {
    if (this.isEnding) return
    if (declared) this.seen.add(uidOf(declared.object) ?? '')
    // A task that is only checked, in a run that is not, has brought nothing about.
    if (!from.isDiscarded && (this.parts.isChecked || !from.isDryRun)) this.trackerOf(from).declare(from, declared)
  }

  async write(attempt: Attempt, send: (write: Write) => Promise<JsonObject>): Promise<JsonObject> {
    const { target, write, live } = attempt
    if (write.verb === 'delete' && live) this.onDelete?.({ target, object: live })
    if (this.isEnding) return send(write)
    if (this.fault) throw this.fault
    this.read(target, live, attempt)
    if (attempt.isDryRun) return send(write)
    return this.trackerOf(attempt)
      .write(attempt, send)
      .catch((error: unknown) => {
        if (error instanceof RecordError) this.fault ??= error
        throw error
      })
  }

  authorOf(task: StartedTask, host: string): Author {
    return this.coverage.authorOf(taskOf(task), host)
  }

  moduleFailed(task: StartedTask, host: string): void {
    this.coverage.noteGap(taskOf(task), host, 'met a failure')
  }

  async taskEnded(...ended: Parameters<AppHooks['taskEnded']>): Promise<void> {
    this.coverage.noteTask(...ended)
    await Promise.all(this.readings)
    if (this.fault) throw this.fault
  }

  endedEarly(verb: string): void {
    this.coverage.earlyEnd ??= verb
  }

  leftOut(host: string): void {
    this.coverage.leftOut.add(host)
  }

  async finish(run: Run, plays: Play[], status: number): Promise<Leftovers> {
    const { app, adopts, prune, isChecked } = this.parts
    const { coverage, seen, startedAt } = this
    const { signal } = run.options
    this.isEnding = true
    const hasDeclared = [...this.trackers.values()].some(each => each.hasDeclared)
    const narrowing = coverage.narrowing(run, status) ?? (hasDeclared ? undefined : 'the run declared nothing')
    const report: Leftovers = { app: titleOf(app), objects: [], withheld: narrowing ? [narrowing] : [], adopted: 0 }
    if (signal.aborted) return report

    const ending: Omit<Ending, 'cluster' | 'logins'> = {
      coverage,
      seen,
      startedAt,
      isChecked,
      tasks: coverage.close(plays),
      isWhole: !narrowing,
      adopts: adopts && status === 0,
      kinds: prune ?? [],
      outcome: !prune ? 'left' : isChecked ? 'would_prune' : 'pruned',
      judged: new Set(),
      uninstall: (cluster, entry) => this.uninstall(run, cluster, entry),
    }
    const mode = !isChecked ? 'off' : run.options.forecast ? 'forecast' : 'isolated'
    for (const [cluster, tracker] of this.trackers) {
      const found = await tracker.record().catch((error: unknown) => {
        if (error instanceof RecordError || !(error instanceof InputError)) throw error
        if (tracker.hasDeclared) report.withheld.push(`the record in ${cluster} cannot be read (${error.message})`)
        return undefined
      })
      if (found)
        await conclude(tracker, found, { ...ending, cluster, logins: this.loginsTo(cluster, mode, signal) }, report)
      this.concluded.add(tracker)
    }
    return report
  }

  /** Records what a run that was cut short has created. If that fails too, its journal is there for the next run. */
  private async close(): Promise<void> {
    await Promise.all(this.readings)
    for (const tracker of this.trackers.values())
      if (tracker.hasJournal && !this.concluded.has(tracker))
        await tracker.keeping(tracker.save()).catch((error: unknown) => this.warn(messageOf(error)))
  }

  private trackerOf({ cluster }: Destination): Tracker {
    const known = this.trackers.get(cluster)
    if (known) return known
    const [{ app }, warn] = [this.parts, (message: string): void => this.warn(message)]
    // The record is kept even after an interrupt.
    const logins = this.loginsTo(cluster, 'off', new AbortController().signal)
    const tracker = new Tracker({ app, warn, logins, runId: this.runId, seen: this.seen })
    this.trackers.set(cluster, tracker)
    // It is read beside the task's own requests. Any fault but its own is met again when it matters.
    this.readings.push(
      tracker.record().catch((error: unknown) => error instanceof RecordError && (this.fault ??= error)),
    )
    return tracker
  }

  private loginsTo(cluster: string, mode: CheckMode, signal: AbortSignal): Logins {
    const caller = { signal, warn: () => undefined, estimated: () => undefined }
    return async () => (await this.modules?.reopenCluster(cluster, mode, caller)) ?? []
  }

  private warn(message: string): void {
    this.parts.listener({ event: 'warning', message: this.modules?.secrets.mask(message) ?? message })
  }

  private async uninstall(
    { modules, options }: Run,
    cluster: Cluster,
    { release, namespace, kind }: Entry,
  ): Promise<Held[]> {
    const deleted: Held[] = []
    this.onDelete = held => void deleted.push(held)
    const result = await modules.invoke(
      release?.module ?? '',
      dictOf({ name: release?.name, namespace, state: 'absent' }),
      {
        cluster,
        checkMode: cluster.dryRun ? 'isolated' : 'off',
        diffMode: false,
        signal: options.signal,
        env: { ...options.env, HELM_DRIVER: kind.toLowerCase() },
        cwd: process.cwd(),
      },
    )
    this.onDelete = undefined
    if (result.failed) throw new InputError(textAt(result, 'msg') ?? 'The uninstall failed.')
    return deleted
  }
}
