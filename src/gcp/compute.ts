import { InputError } from '../values/input-error.js'
import { textAt, type JsonObject } from '../values/json.js'
import type { Api, Request } from './api.js'
import { ignoreStatus } from './errors.js'
import { joinFilters, passes } from './filter.js'
import { collectionPath, describe, pathOf, targetAt, type Collection, type Target } from './links.js'

/** One write, with what it is expected to leave behind. */
export interface ComputeWrite extends Pick<Request, 'method' | 'query' | 'body'> {
  /** Such as `setTags`. */
  verb?: string
  /** Undefined for a deletion. */
  outcome: JsonObject | undefined
  /** Links to the resources that must exist for it to succeed. */
  needs?: string[]
}

/** What check mode has instead of writes: Compute has no dry run. */
export interface Forecast {
  /** Would-be resources by path; undefined for one that would be deleted. */
  resources: Map<string, JsonObject | undefined>
  /** Whether it holds what all earlier tasks would have written. */
  isComplete: boolean
  estimated(): void
  unknown(why: string): void
}

/** A project's resources. Every write goes through here, and with a forecast (check mode) none is sent. */
export class Compute {
  constructor(
    readonly project: string,
    private readonly api: Api,
    private readonly forecast?: Forecast,
  ) {}

  async get(target: Target): Promise<JsonObject | undefined> {
    const path = pathOf(target)
    if (this.forecast?.resources.has(path)) {
      this.forecast.estimated()
      return this.forecast.resources.get(path)
    }
    return this.api.get(path).catch(ignoreStatus(404))
  }

  /** Reads a resource that the task does not manage, and may well have no right to read. */
  async getIfAllowed(link: string): Promise<JsonObject | undefined> {
    const target = targetAt(link)
    return target && this.get(target).catch(ignoreStatus(403))
  }

  /** The same for a list. */
  listIfAllowed(where: Collection, filter: string): Promise<JsonObject[] | undefined> {
    return this.list(where, [filter]).catch(ignoreStatus(403, 404))
  }

  /** Reads a resource once it is gone or `isStable`. */
  async getWhenStable(target: Target, isStable: (resource: JsonObject) => boolean): Promise<JsonObject | undefined> {
    return this.api.poll(`${describe(target)} to finish starting or stopping`, await this.get(target), {
      isDone: resource => !resource || isStable(resource),
      read: () => this.get(target),
    })
  }

  async list(where: Collection, filters: string[]): Promise<JsonObject[]> {
    const path = collectionPath(where)
    const live = await this.api.list(path, joinFilters(filters))
    const found = new Map(live.map(resource => [`${path}/${textAt(resource, 'name')}`, resource]))
    for (const [key, resource] of this.forecast?.resources ?? []) {
      if (!key.startsWith(`${path}/`)) continue
      this.forecast?.estimated()
      const verdict = resource ? passes(resource, filters) : false
      if (verdict === undefined) this.forecast?.unknown(`Check mode cannot tell whether ${key} would pass the filters.`)
      if (resource && (verdict ?? found.has(key))) found.set(key, resource)
      else found.delete(key)
    }
    return [...found.values()]
  }

  insert(target: Target, write: Omit<ComputeWrite, 'method'>): Promise<void> {
    return this.send(target, collectionPath(target), { ...write, method: 'POST' })
  }

  change(target: Target, write: ComputeWrite): Promise<void> {
    return this.send(target, write.verb ? `${pathOf(target)}/${write.verb}` : pathOf(target), write)
  }

  private async send(target: Target, path: string, write: ComputeWrite): Promise<void> {
    const { method, query, body, verb, outcome, needs = [] } = write
    if (!this.forecast)
      return this.api.write({ method, path, query, body }, target, `${verb ?? method} ${describe(target)}`)
    for (const link of needs) await this.requireExists(link, this.forecast)
    this.forecast.estimated()
    this.forecast.resources.set(pathOf(target), outcome)
  }

  /** Another project's resources can often be used without the right to read them, so they are taken on trust. */
  private async requireExists(link: string, forecast: Forecast): Promise<void> {
    const needed = targetAt(link)
    if (needed?.project !== this.project || (await this.get(needed))) return
    if (forecast.isComplete) throw new InputError(`The ${describe(needed)} does not exist. Create it first.`)
    forecast.unknown(`The ${describe(needed)} does not exist yet. The real run fails unless it is created first.`)
  }
}
