import { setTimeout as sleep } from 'node:timers/promises'
import type { Api } from '../../kube/client/api.js'
import { hasStatus, ignoreStatus } from '../../kube/object/errors.js'
import { InputError, messageOf } from '../../values/input-error.js'
import { canonicalJson, numberAt, objectAt, textAt, type JsonObject } from '../../values/json.js'

const RETRY_MS = 2000

export interface LeaseSettings {
  namespace: string
  name: string
  holder: string
  /** How long others wait after the last renewal that they saw. */
  durationMs: number
  /** How long the holder goes on after the last renewal that it sent. It must be the shorter. */
  renewDeadlineMs: number
}

/**
 * Leader election on a Lease, which client-go's electors may share. The times in it are never read, only seen to
 * change: each party measures with its own steady clock, so the clocks need not agree.
 */
export class Lease {
  private readonly collection: string
  private readonly retryMs: number
  private readonly holding = new AbortController()
  private renewing: Promise<void> | undefined
  private deadline: NodeJS.Timeout | undefined
  private seen = { record: '', at: 0 }
  private lastFault = ''

  constructor(
    private readonly api: Api,
    private readonly settings: LeaseSettings,
    private readonly warn: (message: string) => void,
  ) {
    this.collection = `/apis/coordination.k8s.io/v1/namespaces/${encodeURIComponent(settings.namespace)}/leases`
    this.retryMs = Math.min(RETRY_MS, settings.renewDeadlineMs / 5)
  }

  /** Gives the Lease once it is ours, and keeps it so until `release` or `onLost`. Undefined if `stop` aborts first. */
  async acquire(stop: AbortSignal, onLost: (reason: Error) => void): Promise<JsonObject | undefined> {
    while (!stop.aborted) {
      const began = performance.now()
      const lease = await this.claim(stop)
      if (lease && this.isOurs(lease)) {
        this.renewing = this.keep(began, onLost)
        return lease
      }
      await pause(this.retryMs, stop)
    }
    return undefined
  }

  /** Lets a standby take over at once. Call it only when nothing more will be written. */
  async release(): Promise<void> {
    if (!this.renewing || this.holding.signal.aborted) return
    this.stopHolding()
    await this.renewing
    const free = async (api: Api): Promise<undefined> => {
      const live = await this.read(api)
      if (!live || !this.isOurs(live)) return
      const spec = { ...objectAt(live, 'spec'), holderIdentity: '', leaseDurationSeconds: 1, renewTime: microTime() }
      // A renewal that was given up may still have landed.
      await this.write(api, live, spec).catch((error: unknown) =>
        hasStatus(error, 409) ? free(api) : Promise.reject(error),
      )
    }
    await this.attempt(new AbortController().signal, free)
  }

  private async keep(acquiredAt: number, onLost: (reason: Error) => void): Promise<void> {
    const { signal } = this.holding
    const { namespace, name, renewDeadlineMs } = this.settings
    const lose = (why: string): void => {
      this.stopHolding()
      onLost(new InputError(`The Lease ${namespace}/${name} was lost: ${why}.`))
    }
    // Counted from before the request, as no other party can have seen the renewal sooner.
    const extend = (from: number): void => {
      clearTimeout(this.deadline)
      const left = from + renewDeadlineMs - performance.now()
      this.deadline = setTimeout(lose, Math.max(left, 0), `it was not renewed for ${renewDeadlineMs / 1000} s`)
    }
    extend(acquiredAt)
    while (await pause(this.retryMs, signal)) {
      const began = performance.now()
      const lease = await this.claim(signal)
      if (!lease || signal.aborted) continue
      if (this.isOurs(lease)) extend(began)
      else lose(`${holderOf(lease)} holds it now`)
    }
  }

  private stopHolding(): void {
    clearTimeout(this.deadline)
    this.holding.abort()
  }

  /** Takes or renews the Lease unless another holds it. Gives it as it then is, or undefined after a fault. */
  private claim(signal: AbortSignal): Promise<JsonObject | undefined> {
    return this.attempt(signal, async api => {
      const live = await this.read(api)
      if (live && holderOf(live) && !this.isOurs(live) && !this.hasExpired(live)) return live
      const [now, spec] = [microTime(), objectAt(live, 'spec')]
      const transitions = live ? (numberAt(spec, 'leaseTransitions') ?? 0) + 1 : 0
      return this.write(api, live, {
        ...spec,
        ...(!(live && this.isOurs(live)) && { acquireTime: now, leaseTransitions: transitions }),
        holderIdentity: this.settings.holder,
        leaseDurationSeconds: Math.ceil(this.settings.durationMs / 1000),
        renewTime: now,
      }).catch(ignoreStatus(409))
    })
  }

  private hasExpired(lease: JsonObject): boolean {
    const [record, now] = [canonicalJson(lease.spec), performance.now()]
    if (record !== this.seen.record) this.seen = { record, at: now }
    const seconds = numberAt(lease, 'spec', 'leaseDurationSeconds')
    return now - this.seen.at > (seconds ? seconds * 1000 : this.settings.durationMs)
  }

  /** A request that hangs leaves time for another before the deadline. */
  private async attempt<T>(signal: AbortSignal, action: (api: Api) => Promise<T>): Promise<T | undefined> {
    const { namespace, name, renewDeadlineMs } = this.settings
    const limit = new AbortController()
    const abort = (): void => limit.abort(new InputError('The API server gave no answer in time.'))
    const timer = setTimeout(abort, renewDeadlineMs / 2)
    signal.addEventListener('abort', abort)
    try {
      const result = await action(this.api.with({ signal: limit.signal, gate: undefined, timeOuts: undefined }))
      this.lastFault = ''
      return result
    } catch (error) {
      const fault = messageOf(limit.signal.reason ?? error)
      if (!signal.aborted && fault !== this.lastFault) this.warn(`Cannot use the Lease ${namespace}/${name}: ${fault}`)
      this.lastFault = fault
      return undefined
    } finally {
      clearTimeout(timer)
      signal.removeEventListener('abort', abort)
    }
  }

  private read(api: Api): Promise<JsonObject | undefined> {
    return api.json({ path: this.path }).catch(ignoreStatus(404))
  }

  /** The version in `live` lets only one of two candidates win. */
  private write(api: Api, live: JsonObject | undefined, spec: JsonObject): Promise<JsonObject> {
    return live
      ? api.json({ method: 'PUT', path: this.path, body: { ...live, spec } })
      : api.json({ method: 'POST', path: this.collection, body: { metadata: { name: this.settings.name }, spec } })
  }

  private get path(): string {
    return `${this.collection}/${encodeURIComponent(this.settings.name)}`
  }

  private isOurs(lease: JsonObject): boolean {
    return holderOf(lease) === this.settings.holder
  }
}

const holderOf = (lease: JsonObject): string => textAt(lease, 'spec', 'holderIdentity') ?? ''

const microTime = (): string => new Date().toISOString().replace('Z', '000Z')

/** False if it was cut short. */
const pause = (ms: number, signal: AbortSignal): Promise<boolean> => sleep(ms, true, { signal }).catch(() => false)
