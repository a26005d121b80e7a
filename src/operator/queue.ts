import { LONGEST_MS } from '../playbook/run/task/timeout.js'

/** A run that has taken this long is waiting for something, and leaves its place to another if places may be lent. */
const SLOW_MS = 10_000
const MOST_LENT = 64

export interface Limit {
  runs: number
  /** The limit is our default, and not the user's promise that no more run at once. */
  lendsPlaces: boolean
}

/** Decides when each item runs: never twice at once, and urgent ones first. */
export class Queue<Item> {
  private readonly urgent = new Set<Item>()
  private readonly routine = new Set<Item>()
  private readonly timers = new Map<Item, { timer: NodeJS.Timeout; at: number }>()
  private readonly running = new Map<Item, Promise<void>>()
  private slow = 0
  private isStopped = false
  private readonly queuedAt = new Map<Item, number>()
  private readonly startedAt = new Map<Item, number>()
  /** For the metrics. */
  watcher: { added(): void; started(waitedMs: number): void } | undefined

  /** `run` must not reject. */
  constructor(
    private readonly limit: Limit,
    private readonly run: (item: Item) => Promise<void>,
  ) {}

  get depth(): number {
    return this.urgent.size + this.routine.size
  }

  get active(): number {
    return this.running.size
  }

  /** How long each run under way has taken. */
  get agesMs(): number[] {
    return Array.from(this.startedAt.values(), at => performance.now() - at)
  }

  isRunning(item: Item): boolean {
    return this.running.has(item)
  }

  /** However often an item is added before its turn, it runs once. */
  add(item: Item, isUrgent: boolean): void {
    if (!this.queuedAt.has(item)) {
      this.queuedAt.set(item, performance.now())
      this.watcher?.added()
    }
    const wasUrgent = this.urgent.has(item)
    this.cancelTimer(item)
    if (isUrgent) this.routine.delete(item)
    ;(isUrgent || wasUrgent ? this.urgent : this.routine).add(item)
    this.fill()
  }

  /** `onDue` is called if nothing has added the item by then. Of two times, the earlier stands. */
  later(item: Item, ms: number, onDue: () => void): void {
    const at = performance.now() + ms
    if (this.isStopped || this.urgent.has(item) || this.routine.has(item)) return
    if ((this.timers.get(item)?.at ?? Infinity) <= at) return
    this.cancelTimer(item)
    const due = (): void => {
      onDue()
      this.add(item, false)
    }
    this.timers.set(item, { timer: setTimeout(due, Math.min(ms, LONGEST_MS)), at })
  }

  remove(item: Item): void {
    this.cancelTimer(item)
    this.urgent.delete(item)
    this.routine.delete(item)
    this.queuedAt.delete(item)
  }

  /** Resolves once nothing runs or waits for its turn. */
  async drained(): Promise<void> {
    while (this.running.size) await Promise.all(this.running.values())
  }

  /** Starts no more, and resolves once those under way have ended. */
  stop(): Promise<void> {
    this.isStopped = true
    for (const item of this.timers.keys()) this.cancelTimer(item)
    return this.drained()
  }

  private cancelTimer(item: Item): void {
    clearTimeout(this.timers.get(item)?.timer)
    this.timers.delete(item)
  }

  private fill(): void {
    for (const waiting of [this.urgent, this.routine])
      for (const item of waiting) {
        if (this.isStopped || this.running.size - Math.min(this.slow, MOST_LENT) >= this.limit.runs) return
        if (this.running.has(item)) continue
        waiting.delete(item)
        this.start(item)
      }
  }

  private start(item: Item): void {
    const now = performance.now()
    this.watcher?.started(now - (this.queuedAt.get(item) ?? now))
    this.queuedAt.delete(item)
    this.startedAt.set(item, now)
    let isSlow = false
    const lend = (): void => {
      isSlow = true
      this.slow++
      this.fill()
    }
    const timer = this.limit.lendsPlaces ? setTimeout(lend, SLOW_MS) : undefined
    const done = Promise.resolve()
      .then(() => this.run(item))
      .finally(() => {
        clearTimeout(timer)
        if (isSlow) this.slow--
        this.running.delete(item)
        this.startedAt.delete(item)
        this.fill()
      })
    this.running.set(item, done)
  }
}
