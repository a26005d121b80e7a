import { createHash } from 'node:crypto'
import type { Api } from '../kube/client/api.js'
import { MANAGED } from '../kube/object/managed-fields.js'
import {
  describe,
  isTerminating,
  targetOf,
  uidOf,
  versionOf,
  type Resource,
  type Target,
} from '../kube/object/resource.js'
import { numberAt, objectAt, objectsAt, stringifyJson, type JsonObject } from '../values/json.js'
import { follow, type Follower } from './informer.js'
import { ownersOf, type Owner } from './owners.js'
import { markOf } from './writes.js'

export interface DependentEvent {
  owners: Owner[]
  /** As in `ConfigMap shop/settings was deleted`. */
  cause: string
  /** See `markOf`. */
  mark: string
}

export interface DependentSettings {
  api: Api
  /** None for all. */
  namespaces: string[]
  isOurs(owner: Owner): boolean
  onEvent(event: DependentEvent): void
  warn: (message: string) => void
}

/** Watches the kinds that runs create, and says when one of those objects is edited or deleted. */
export class Dependents {
  private readonly kinds = new Map<string, OwnedObjects>()

  constructor(private readonly settings: DependentSettings) {}

  /** For an object that a run has written or read. What happens to it from this version on is noticed. */
  track({ resource, namespace }: Target, object: JsonObject): void {
    const { api, namespaces, warn } = this.settings
    const scope = resource.namespaced && namespaces.length ? namespace : undefined
    if (!resource.verbs.includes('watch') || (scope && !namespaces.includes(scope))) return
    const key = `${resource.plural}.${resource.group} ${scope}`
    const known = this.kinds.get(key)
    const objects = known ?? new OwnedObjects(resource, this.settings)
    this.kinds.set(key, objects)
    objects.track(object)
    if (!known) void follow(api, { resource, namespace: scope }, objects, warn)
  }
}

/** All that is kept of a dependent. */
interface Trace {
  name: string
  owners: Owner[]
  version: string | undefined
  generation: number | undefined
  /** Digests of the metadata that users set, and of who has written the status and the rest. */
  metadata: string
  statusWriters: string
  writers: string
  /** How many lists had begun when it was last seen. */
  round: number
}

class OwnedObjects implements Follower {
  /** By uid. */
  private readonly traces = new Map<string, Trace>()
  private round = 0
  private isListing = false

  constructor(
    private readonly resource: Resource,
    private readonly settings: DependentSettings,
  ) {}

  track(object: JsonObject): void {
    const uid = uidOf(object)
    if (uid && versionOf(object) && !this.traces.has(uid)) this.traces.set(uid, this.traceOf(object))
  }

  listing(): () => void {
    const round = ++this.round
    this.isListing = true
    return () => {
      this.isListing = false
      for (const [uid, trace] of this.traces) if (trace.round < round) this.forget(uid, `${uid} deleted`)
    }
  }

  seen(object: JsonObject): void {
    const uid = uidOf(object) ?? ''
    const before = this.traces.get(uid)
    const owners = ownersOf(object).filter(each => this.settings.isOurs(each))
    if (!before && owners.length === 0) return
    const after = this.traceOf(object)
    if (owners.length) this.traces.set(uid, after)
    else this.traces.delete(uid)
    if (!before || !isEdited(before, after, !this.isListing)) return
    const cause = `${after.name} was ${isTerminating(object) ? 'deleted' : 'edited'}`
    this.settings.onEvent({ owners: [...before.owners, ...owners], cause, mark: markOf(object) })
  }

  deleted(object: JsonObject): void {
    this.forget(uidOf(object) ?? '', markOf(object, true))
  }

  private forget(uid: string, mark: string): void {
    const trace = this.traces.get(uid)
    this.traces.delete(uid)
    if (trace) this.settings.onEvent({ owners: trace.owners, cause: `${trace.name} was deleted`, mark })
  }

  private traceOf(object: JsonObject): Trace {
    const { labels, annotations, ownerReferences, finalizers, deletionTimestamp } = objectAt(object, 'metadata')
    const entries = objectsAt(object, ...MANAGED)
    const digest = (...parts: JsonObject[string][]): string =>
      createHash('md5')
        .update(stringifyJson(parts.map(part => part ?? null)))
        .digest('base64')
    return {
      name: describe(targetOf(this.resource, object)),
      owners: ownersOf(object).filter(each => this.settings.isOurs(each)),
      version: versionOf(object),
      generation: numberAt(object, 'metadata', 'generation'),
      metadata: digest(labels, annotations, ownerReferences, finalizers, deletionTimestamp),
      statusWriters: digest(entries.filter(each => each.subresource === 'status')),
      writers: digest(entries.filter(each => each.subresource !== 'status')),
      round: this.round,
    }
  }
}

/** A change of status is no edit. Without a generation, only the record of who wrote last tells one from the other. */
function isEdited(before: Trace, after: Trace, isOneWrite: boolean): boolean {
  if (before.version === after.version) return false
  if (before.generation !== after.generation) return true
  if (isOneWrite && before.statusWriters !== after.statusWriters && before.writers === after.writers) return false
  return after.generation === undefined || before.metadata !== after.metadata
}
