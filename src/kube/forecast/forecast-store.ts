import { isDeepStrictEqual } from 'node:util'
import omit from 'lodash/omit.js'
import sortBy from 'lodash/sortBy.js'
import { applyMergePatch, mergePatchBetween, withValue } from '../../values/json-edit.js'
import { dig, objectAt, type JsonObject } from '../../values/json.js'
import { honoursDryRun, type LiveStore, type Selection, type Store, type Write } from '../client/store.js'
import { PORTS, withNodePortsKept, withoutAllocated, withoutWouldBePorts } from '../object/allocated-fields.js'
import { sameObject } from '../object/compare.js'
import { ApiError, hasStatus, isAlreadyExists } from '../object/errors.js'
import { MANAGED, appliedAlone, ownershipOf, withOwnershipFrom } from '../object/managed-fields.js'
import type { MergeRules } from '../object/merge/rules.js'
import {
  VERSION,
  isInEveryNamespace,
  nameOf,
  namespaceOf,
  targetOf,
  versionOf,
  type Resource,
  type Target,
} from '../object/resource.js'
import { fieldMatcher, labelMatcher } from '../object/selector.js'
import type { Admitted, WouldBeAdmission } from './admission/admission.js'
import type { AdmissionRequest } from './admission/request.js'
import { followsOwner, cascadesTo } from './controllers.js'
import type { Forecast, Overlay } from './overlay.js'
import { isInvalid, isRefusal, mayBeLifted, wouldBeGranted } from './refusals.js'
import { applyLocally } from './simulate-write.js'
import { NAMESPACE, STAND_IN_NAMESPACE, outOfStandIn } from './stand-in.js'

interface ForecastOptions {
  /** Sends dry runs only. */
  server: LiveStore
  overlay: Overlay
  /** Only in check mode. The dry runs before a real write leave admission to the server. */
  admission?: WouldBeAdmission
  rules(resource: Resource): Promise<MergeRules>
  /** Called when an answer depends on would-be objects, and not only on the server. */
  estimated(): void
  /** Called when an answer depends on what controllers would do. */
  unknown(): void
}

/** The cluster as it would be, had the dry runs so far been real. */
export class ForecastStore implements Store {
  constructor(private readonly options: ForecastOptions) {}

  async get(target: Target): Promise<JsonObject | undefined> {
    const { overlay, admission } = this.options
    const forecast = overlay.find(target)
    // A new namespace gets a service account and more from controllers.
    if (forecast || overlay.isNewNamespace(target.namespace)) this.options.estimated()
    if (!forecast && overlay.isNewNamespace(target.namespace) && isInEveryNamespace(target)) this.options.unknown()
    await admission?.checkAccess(target)
    const object = forecast ? forecast.object : await this.stored(target)
    const changes = admission && !forecast ? overlay.all() : []
    const mayCreateIt = (each: Forecast): boolean =>
      cascadesTo(each, target.resource) &&
      each.target.namespace === target.namespace &&
      `-${target.name}-`.includes(`-${each.target.name}-`)
    if (changes.some(mayCreateIt) || (object && followsOwner(object, changes))) this.options.unknown()
    return object && this.asServed(target.resource, object)
  }

  async list(resource: Resource, selection: Selection): Promise<JsonObject[]> {
    const { server, overlay, admission } = this.options
    const changes = overlay.all()
    if (overlay.isNewNamespace(selection.namespace)) this.options.estimated()
    await admission?.checkAccess({ resource, ...selection })
    const listed = await server.list(resource, selection).catch(this.asEmptyIfForbidden({ resource, ...selection }, []))
    const live = listed.map(object => this.asServed(resource, object))
    const cascades = (each: Forecast): boolean =>
      cascadesTo(each, resource) && (!selection.namespace || each.target.namespace === selection.namespace)
    if (changes.some(cascades) || live.some(object => followsOwner(object, changes))) this.options.unknown()
    const untouched = live.filter(object => !overlay.find(targetOf(resource, object)))
    const inScope = ({ target }: Forecast): boolean =>
      target.resource.plural === resource.plural &&
      target.resource.group === resource.group &&
      (!selection.namespace || !resource.namespaced || target.namespace === selection.namespace)
    const wouldBe = changes.filter(inScope).flatMap(({ object }) => (object ? [this.asServed(resource, object)] : []))
    if (wouldBe.length === 0 && untouched.length === live.length) return live

    const selected = wouldBe.filter(labelMatcher(selection.labelSelector)).filter(fieldMatcher(selection.fieldSelector))
    // The server may select by fields that a would-be object does not have yet.
    if (selected.length || untouched.length < live.length || selection.fieldSelector) this.options.estimated()
    return sortBy([...untouched, ...selected], object => `${namespaceOf(object)}/${nameOf(object)}`)
  }

  async write(target: Target, write: Write, read?: { live: JsonObject | undefined }): Promise<JsonObject> {
    const known = this.options.overlay.find(target)
    if (write.verb === 'delete') return this.delete(target, write, known, known ? known.stored : read?.live)
    if (write.verb === 'create' && target.subresource)
      return known ? write.body : this.options.server.write(target, write)

    const current = known ? known.object : read ? read.live : await this.stored(target)
    if (write.verb === 'create' || !current) return this.create(target, write)
    const stored = known ? known.stored : current
    const { overlay } = this.options
    const answer = !known && (await this.dryRun(target, write))
    // The old schema would prune the fields that a new one brings.
    const accepted = !overlay.wouldBeCrd(target.resource) && answer
    const { object: updated, intent } = accepted
      ? { object: accepted, intent: undefined }
      : await this.estimateUpdate({ ...known, target, object: current }, write)
    const after = accepted ? updated : await this.withOwnership(target, updated, write)
    const request = { target, body: write.body, before: current, stored, after }
    const { object, claimed, isDoubted } = await this.admit(request)
    const isSame =
      (await sameObject(current, object, [])) && (!appliedBy(write) || ownershipOf(current) === ownershipOf(object))
    const applied = appliedBy(write) ?? (known?.applied && { ...known.applied, isOverwritten: true })
    if (!accepted || isDoubted || !isSame) overlay.record({ target, object, stored, intent, applied, claimed })
    return object
  }

  private async admit(request: AdmissionRequest): Promise<Admitted> {
    return (await this.options.admission?.admit(request)) ?? { object: request.after }
  }

  private asServed(resource: Resource, object: JsonObject): JsonObject {
    const versioned =
      object.apiVersion === resource.apiVersion ? object : { ...object, apiVersion: resource.apiVersion }
    return this.options.admission?.conformed({ resource }, versioned) ?? versioned
  }

  private stored(target: Target): Promise<JsonObject | undefined> {
    return this.options.server.get(target).catch(this.asEmptyIfForbidden(target, undefined))
  }

  /** The right to read may come from a would-be project or binding. Until that exists, the server forbids it. */
  private asEmptyIfForbidden<Empty>(
    { resource, namespace }: Omit<Target, 'name'>,
    empty: Empty,
  ): (error: unknown) => Empty {
    const { overlay } = this.options
    return error => {
      if (hasStatus(error, 403) && overlay.isNewNamespace(namespace)) this.options.estimated()
      else if (wouldBeGranted(error, resource, overlay)) this.options.unknown()
      else throw error
      return empty
    }
  }

  private async dryRun(target: Target, write: Write): Promise<JsonObject | undefined> {
    if (!honoursDryRun(target.resource)) return undefined
    return this.unlessLifted(target, this.options.server.write(target, write))
  }

  /** The answer to a dry run; undefined for a refusal that the would-be changes may lift. */
  private async unlessLifted(target: Target, dryRun: Promise<JsonObject>): Promise<JsonObject | undefined> {
    try {
      return await dryRun
    } catch (error) {
      const isReplaced = isAlreadyExists(error) && this.options.overlay.find(target) !== undefined
      if (!isReplaced && !(await mayBeLifted(error, target, this.options))) throw error
      this.options.server.api.options.timeOuts?.forget(error)
      this.options.estimated()
      return undefined
    }
  }

  private async delete(target: Target, write: Write, known?: Forecast, stored?: JsonObject): Promise<JsonObject> {
    const answer = !known && (await this.dryRun(target, write))
    if (!answer) this.options.estimated()
    await this.options.admission?.checkDeletion(target)
    this.options.overlay.record({ target, object: undefined, stored })
    return answer || { kind: 'Status', status: 'Success' }
  }

  private async create(target: Target, write: Write): Promise<JsonObject> {
    if (this.options.overlay.isDeletedNamespace(target.namespace)) {
      const message = `namespaces "${target.namespace}" not found`
      throw new ApiError(404, { reason: 'NotFound', message }, undefined, 'POST')
    }
    const intent = objectAt(write.body)
    // An apply would be merged into the live object, whose deletion is only forecast.
    const request: Write = this.options.overlay.find(target) ? asCreation(write, intent) : write
    const created = (await this.dryRunCreate(target, request)) ?? intent
    const isOwned = ownershipOf(created, write.query?.fieldManager) !== ''
    const after = isOwned ? created : await this.withOwnership(target, created, write)
    const stored = this.options.overlay.find(target)?.stored
    const { object, claimed } = await this.admit({ target, body: write.body, stored, after })
    // A review is answered and never stored.
    if (target.resource.verbs.includes('get') || !honoursDryRun(target.resource)) {
      const named = { ...target, name: nameOf(object) }
      this.options.overlay.record({ target: named, object, stored, claimed, intent, applied: appliedBy(write) })
    }
    return object
  }

  /** A new object as the server would store it. Undefined if it depends on a would-be object. */
  private async dryRunCreate(target: Target, write: Write): Promise<JsonObject | undefined> {
    if (!honoursDryRun(target.resource)) {
      this.options.estimated()
      return undefined
    }
    // A missing namespace is refused before validation, and slowly.
    const isInNewNamespace = this.options.overlay.isNewNamespace(target.namespace)
    return isInNewNamespace ? this.createInStandIn(target, write) : this.dryRun(target, write)
  }

  private async createInStandIn(target: Target, write: Write): Promise<JsonObject | undefined> {
    this.options.estimated()
    const body = withValue(objectAt(write.body), NAMESPACE, STAND_IN_NAMESPACE)
    try {
      const answer = await this.options.server.write(
        { ...target, namespace: STAND_IN_NAMESPACE },
        asCreation(write, body),
      )
      return outOfStandIn(answer, body, target)
    } catch (error) {
      // The stand-in namespace's objects, rights, quotas and policies say nothing about the would-be one.
      const stands = isInvalid(error, target)
        ? !(await mayBeLifted(error, target, this.options))
        : !isRefusal(error) && !hasStatus(error, 409)
      if (stands) throw error
      this.options.server.api.options.timeOuts?.forget(error)
      return undefined
    }
  }

  /** The server cannot patch what it does not have: merge here, then have it validate and normalise the outcome. */
  private async estimateUpdate(
    known: Forecast & { object: JsonObject },
    write: Write,
  ): Promise<{ object: JsonObject; intent?: JsonObject }> {
    const { target, object, intent } = known
    this.options.estimated()
    const rules = (): Promise<MergeRules> => this.options.rules(target.resource)
    const applied = appliedBy(write)
    if (applied && isDeepStrictEqual(applied, known.applied)) return known
    const earlier = applied?.manager === known.applied?.manager ? known.applied?.manifest : undefined
    const last = applied && (earlier ?? appliedAlone(object, applied.manager, applied.manifest))
    const next = await applyLocally(target, object, write, rules, last)
    if (await sameObject(object, next, [])) return known
    if (target.subresource || !honoursDryRun(target.resource)) return { object: next, intent }
    if (!intent) {
      const replaced = await this.unlessLifted(target, this.dryRunReplace(target, next, object))
      return { object: replaced && !this.options.overlay.wouldBeCrd(target.resource) ? replaced : next }
    }

    // The server would refuse the addresses and names that a dry run allocated, so they are left out.
    const nextIntent = withoutAllocated(withValue(next, MANAGED, undefined), object, intent)
    const normal = await this.dryRunCreate(target, { verb: 'create', body: nextIntent })
    if (!normal) return { object: next, intent: nextIntent }
    const patch = mergePatchBetween(
      withoutAllocated(object, object, intent),
      withoutAllocated(normal, normal, nextIntent),
    )
    const patched = withValue(objectAt(applyMergePatch(object, patch)), MANAGED, dig(next, ...MANAGED))
    // The patch was made with no node ports on either side, so it says nothing of them.
    const whole = object.kind === 'Service' ? withValue(patched, PORTS, dig(normal, ...PORTS)) : patched
    return { object: withNodePortsKept(whole, object, nextIntent), intent: nextIntent }
  }

  /** managedFields depend only on the applied manifest, so a dry run gives them without the object. */
  private async withOwnership(target: Target, object: JsonObject, write: Write): Promise<JsonObject> {
    if (!appliedBy(write) || !honoursDryRun(target.resource)) return object
    const namespace = this.options.overlay.isNewNamespace(target.namespace) ? STAND_IN_NAMESPACE : target.namespace
    const body = withValue(withValue(objectAt(write.body), VERSION, undefined), NAMESPACE, namespace)
    const query = { ...write.query, force: 'true' }
    try {
      const answer = await this.options.server.write(
        { ...target, namespace },
        { verb: 'patch', type: 'apply', body, query },
      )
      return withOwnershipFrom(answer, object, write.query?.fieldManager)
    } catch (error) {
      // A manifest that holds only a part of an object cannot stand alone.
      if (!isRefusal(error)) throw error
      return object
    }
  }

  private async dryRunReplace(target: Target, next: JsonObject, before: JsonObject): Promise<JsonObject> {
    const { server } = this.options
    for (let conflicts = 0; ; conflicts++) {
      const stored = await server.get(target)
      const body = withValue(withoutWouldBePorts(next, before, stored), VERSION, versionOf(stored))
      try {
        return withNodePortsKept(await server.write(target, { verb: 'replace', body }), before, body)
      } catch (error) {
        if (!hasStatus(error, 409) || conflicts >= 5) throw error
      }
    }
  }
}

const asCreation = ({ query }: Write, body: JsonObject): Write => ({
  verb: 'create',
  body,
  query: omit(query, 'force'),
})

const appliedBy = (write: Write): Forecast['applied'] =>
  write.verb === 'patch' && write.type === 'apply'
    ? { manager: write.query?.fieldManager, manifest: withValue(objectAt(write.body), VERSION, undefined) }
    : undefined
