import { isDeepStrictEqual } from 'node:util'
import type { JsonObject } from '../../values/json.js'
import { resourcesOfCrd } from '../object/crd.js'
import { hasStatus } from '../object/errors.js'
import { isCrd, keyOf, createsNamespace, type Resource, type Target } from '../object/resource.js'

export interface Forecast {
  target: Target
  /** Undefined for an object that would have been deleted. */
  object: JsonObject | undefined
  /** As the cluster has it, if it does. */
  stored?: JsonObject
  /** For an object that the cluster does not have: the merged manifests, without server-allocated fields. */
  intent?: JsonObject
  /** The node ports and cluster IP that a Service has asked for. */
  claimed?: string[]
  /** The last server-side apply, and whether another write has followed. */
  applied?: { manager?: string; manifest: JsonObject; isOverwritten?: boolean }
}

/** Would-be namespaces and CRDs. Only these carry over between tasks that are checked on their own. */
interface Scaffolding {
  namespaces: Set<string>
  /** By name: those that would be new, or have another spec. */
  crds: Map<string, { crd: JsonObject; kinds: Resource[] }>
}

/** What check mode would have written to one cluster. */
export class Overlay {
  constructor(
    private readonly scaffolding: Scaffolding = { namespaces: new Set(), crds: new Map() },
    private readonly forecasts = new Map<string, Forecast>(),
    /** Deleted namespaces and CRDs, by name. Their live objects are gone even if they are created again. */
    private readonly emptied = new Set<string>(),
    private readonly answers = new Map<string, Promise<JsonObject>>(),
  ) {}

  /** A copy whose writes are thrown away. */
  fork(): Overlay {
    const { namespaces, crds } = this.scaffolding
    return new Overlay(
      { namespaces: new Set(namespaces), crds: new Map(crds) },
      new Map(this.forecasts),
      new Set(this.emptied),
      this.answers,
    )
  }

  /** An empty overlay that shares this one's would-be namespaces and kinds. */
  scaffoldingOnly(): Overlay {
    return new Overlay(this.scaffolding)
  }

  get newKinds(): Resource[] {
    return [...this.scaffolding.crds.values()].flatMap(each => each.kinds)
  }

  wouldBeCrd({ plural, group }: Resource): JsonObject | undefined {
    return this.scaffolding.crds.get(`${plural}.${group}`)?.crd
  }

  /** Reads something of the cluster once, until a task really writes to it. A failure is not kept. */
  remember(key: string, read: () => Promise<JsonObject>): Promise<JsonObject> {
    const answer = this.answers.get(key) ?? read()
    this.answers.set(key, answer)
    answer.catch((error: unknown) => hasStatus(error, 403, 404) || this.answers.delete(key))
    return answer
  }

  isNewNamespace(name: string | undefined): boolean {
    return this.scaffolding.namespaces.has(name ?? '')
  }

  isDeletedNamespace(name: string | undefined): boolean {
    return this.emptied.has(`namespace ${name}`) && !this.isNewNamespace(name)
  }

  isDeletedKind({ plural, group }: Resource): boolean {
    return this.emptied.has(`kind ${plural}.${group}`)
  }

  find(target: Target): Forecast | undefined {
    const gone = this.emptied.has(`namespace ${target.namespace}`) || this.isDeletedKind(target.resource)
    return this.forecasts.get(keyOf(target)) ?? (gone ? { target, object: undefined } : undefined)
  }

  all(): Forecast[] {
    return [...this.forecasts.values()]
  }

  record(forecast: Forecast): void {
    const { target, object, stored, intent } = forecast
    this.forget(target)
    if (!object) this.empty(target)
    if (object && intent && createsNamespace(target.resource)) this.scaffolding.namespaces.add(target.name)
    if (object && isCrd(target.resource) && (intent || !isDeepStrictEqual(object.spec, stored?.spec)))
      this.scaffolding.crds.set(target.name, { crd: object, kinds: resourcesOfCrd(object) })
    this.forecasts.set(keyOf(target), forecast)
  }

  /** Forgets an object that a task has really written. */
  evict(target: Target): void {
    this.answers.clear()
    this.forget(target)
  }

  private forget(target: Target): void {
    this.forecasts.delete(keyOf(target))
    if (createsNamespace(target.resource)) this.scaffolding.namespaces.delete(target.name)
    if (isCrd(target.resource)) this.scaffolding.crds.delete(target.name)
  }

  private empty({ resource, name }: Target): void {
    const label = createsNamespace(resource) ? `namespace ${name}` : isCrd(resource) ? `kind ${name}` : undefined
    if (!label) return
    this.emptied.add(label)
    for (const [key, { target }] of this.forecasts) {
      const labels = [`namespace ${target.namespace}`, `kind ${target.resource.plural}.${target.resource.group}`]
      if (labels.includes(label)) this.forecasts.delete(key)
    }
  }
}
