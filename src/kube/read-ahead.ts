import type { Change } from './object/change.js'

/** Ansible's own read is older than this by the time that its next task starts. */
const LASTS_MS = 1000

/**
 * What was read ahead for the tasks to come. It can only show that an object needs no change. It is thrown away at any
 * other request to a cluster, and whenever something runs that could have an effect.
 */
export class ReadAhead {
  /** How often something was thrown away. */
  losses = 0
  private entries = new Map<string, Promise<{ change: Change | undefined; at: number }>>()
  private stopper = new AbortController()
  private holds = 0

  /** `read` gives the object's unchanged state, or undefined. */
  start(key: string, read: (signal: AbortSignal) => Promise<Change | undefined>): void {
    if (this.holds || this.entries.has(key)) return
    // The task will meet any failure itself.
    const change = read(this.stopper.signal).catch(() => undefined)
    this.entries.set(
      key,
      change.then(each => ({ change: each, at: performance.now() })),
    )
  }

  async take(key: () => string): Promise<Change | undefined> {
    const { entries } = this
    const name = entries.size ? key() : ''
    const found = await entries.get(name)
    entries.delete(name)
    return found && entries === this.entries && performance.now() - found.at < LASTS_MS ? found.change : undefined
  }

  clear(): void {
    if (this.entries.size === 0) return
    this.stopper.abort()
    ;[this.entries, this.stopper] = [new Map(), new AbortController()]
    this.losses++
  }

  /** Nothing read before or during `work` counts after it. */
  async without<T>(work: () => Promise<T>): Promise<T> {
    this.clear()
    this.holds++
    try {
      return await work()
    } finally {
      this.holds--
    }
  }
}
