import { isDeepStrictEqual } from 'node:util'
import omit from 'lodash/omit.js'
import sortBy from 'lodash/sortBy.js'
import { dig, objectAt, textAt, type JsonObject } from '../values/json.js'
import { sameObject } from './compare.js'
import { applyMergePatch, mergePatchBetween, withValue } from './edit.js'
import { ApiError, hasStatus, isAlreadyExists } from './errors.js'
import { applyLocally } from './local-write.js'
import { PORTS, withNodePortsKept, withoutMadeUp, withoutWouldBePorts } from './made-up.js'
import type { MergeRules } from './merge-rules.js'
import type { Forecast, Overlay } from './overlay.js'
import { MANAGED, appliedAlone, ownershipOf, withOwnershipFrom } from './ownership.js'
import { VERSION, nameOf, namespaceOf, targetOf, versionOf, type Resource, type Target } from './resource.js'
import { fieldMatcher, labelMatcher } from './selector.js'
import { honoursDryRun, type LiveStore, type Selection, type Store, type Write } from './store.js'

interface ForecastOptions {
  /** Sends dry runs only. */
  server: LiveStore
  overlay: Overlay
  rules(resource: Resource): Promise<MergeRules>
  /** Called when an answer rests on would-be objects and not on the server's word alone. */
  estimated(): void
  /** Called when it turns on what controllers would do. */
  unknown(): void
}

const STAND_IN_NAMESPACE = 'default'
const MAKERS =
  /^(Deployment(Config)?|(Stateful|Daemon|Replica)Set|ReplicationController|(Cron)?Job|Service|Build(Config)?)$/
const MADE = /^(Pod|ReplicaSet|ReplicationController|Endpoints|EndpointSlice|Event)$/
const NAMESPACE = ['metadata', 'namespace']

/** The cluster as it would be, had the dry runs so far been real. */
export class ForecastStore implements Store {
  constructor(private readonly options: ForecastOptions) {}

  async get(target: Target): Promise<JsonObject | undefined> {
    const forecast = this.options.overlay.find(target)
    if (!forecast) return this.stored(target)
    this.options.estimated()
    return forecast.object && { ...forecast.object, apiVersion: target.resource.apiVersion }
  }

  async list(resource: Resource, selection: Selection): Promise<JsonObject[]> {
    const { server, overlay } = this.options
    const live = await server.list(resource, selection).catch(this.asEmptyIfNew(selection.namespace, []))
    const wouldStirControllers = ({ target }: Forecast): boolean =>
      MAKERS.test(target.resource.kind) && (!selection.namespace || target.namespace === selection.namespace)
    if (MADE.test(resource.kind) && overlay.all().some(wouldStirControllers)) this.options.unknown()
    const untouched = live.filter(object => !overlay.find(targetOf(resource, object)))
    const inScope = ({ target }: Forecast): boolean =>
      target.resource.plural === resource.plural &&
      target.resource.group === resource.group &&
      (!selection.namespace || !resource.namespaced || target.namespace === selection.namespace)
    const wouldBe = overlay
      .all()
      .filter(inScope)
      .flatMap(({ object }) => (object ? [object] : []))
    if (wouldBe.length === 0 && untouched.length === live.length) return live

    this.options.estimated()
    const selected = wouldBe.filter(labelMatcher(selection.labelSelector)).filter(fieldMatcher(selection.fieldSelector))
    return sortBy([...untouched, ...selected], object => `${namespaceOf(object)}/${nameOf(object)}`)
  }

  async write(target: Target, write: Write, read?: { live: JsonObject | undefined }): Promise<JsonObject> {
    const known = this.options.overlay.find(target)
    if (write.verb === 'delete') return this.delete(target, write, known)
    if (write.verb === 'create' && target.subresource)
      return known ? write.body : this.options.server.write(target, write)

    const current = known ? known.object : read ? read.live : await this.stored(target)
    if (write.verb === 'create' || !current) return this.create(target, write)
    const judged = !known && honoursDryRun(target.resource)
    const { object: updated, intent } = judged
      ? { object: await this.options.server.write(target, write), intent: undefined }
      : await this.estimateUpdate({ ...known, target, object: current }, write)
    const object = judged ? updated : await this.withOwnership(target, updated, write)
    const isSame =
      (await sameObject(current, object, [])) && (!appliedBy(write) || ownershipOf(current) === ownershipOf(object))
    const applied = appliedBy(write) ?? (known?.applied && { ...known.applied, isOverwritten: true })
    if (known || !isSame) this.options.overlay.record({ target, object, intent, applied })
    return object
  }

  private stored(target: Target): Promise<JsonObject | undefined> {
    return this.options.server.get(target).catch(this.asEmptyIfNew(target.namespace, undefined))
  }

  /** A user's rights in a project come with it, so a look into one that is only forecast is refused. */
  private asEmptyIfNew<Empty>(namespace: string | undefined, empty: Empty): (error: unknown) => Empty {
    return error => {
      if (!hasStatus(error, 403) || !this.options.overlay.isNewNamespace(namespace)) throw error
      this.options.estimated()
      return empty
    }
  }

  private async delete(target: Target, write: Write, known: Forecast | undefined): Promise<JsonObject> {
    const judged = !known && honoursDryRun(target.resource)
    if (!judged) this.options.estimated()
    const answer = judged ? await this.options.server.write(target, write) : { kind: 'Status', status: 'Success' }
    this.options.overlay.record({ target, object: undefined })
    return answer
  }

  private async create(target: Target, write: Write): Promise<JsonObject> {
    if (this.options.overlay.isDeletedNamespace(target.namespace)) {
      const message = `namespaces "${target.namespace}" not found`
      throw new ApiError(404, { reason: 'NotFound', message }, undefined, 'POST')
    }
    const intent = objectAt(write.body)
    // An apply would be merged into the object that is only forecast to go.
    const request: Write = this.options.overlay.find(target) ? asCreation(write, intent) : write
    const created = (await this.dryRunCreate(target, request)) ?? intent
    const isOwned = ownershipOf(created, write.query?.fieldManager) !== ''
    const object = isOwned ? created : await this.withOwnership(target, created, write)
    // A review is answered and never stored.
    if (target.resource.verbs.includes('get') || !honoursDryRun(target.resource)) {
      this.options.overlay.record({
        target: { ...target, name: nameOf(object) },
        object,
        intent,
        applied: appliedBy(write),
      })
    }
    return object
  }

  /** The server's idea of a new object; undefined where it can have none, since the object rests on a would-be one. */
  private async dryRunCreate(target: Target, write: Write): Promise<JsonObject | undefined> {
    const { server, overlay } = this.options
    try {
      if (honoursDryRun(target.resource)) return await server.write(target, write)
    } catch (error) {
      // A missing namespace is refused before validation, so forgiving that alone would hide a bad manifest.
      const homeless = hasStatus(error, 403, 404) && overlay.isNewNamespace(target.namespace)
      if (homeless) return this.createInStandIn(target, write)
      if (!this.isExcused(error, target)) throw error
    }
    this.options.estimated()
    return undefined
  }

  private async createInStandIn(target: Target, write: Write): Promise<JsonObject | undefined> {
    this.options.estimated()
    const body = withValue(objectAt(write.body), NAMESPACE, STAND_IN_NAMESPACE)
    try {
      const answer = await this.options.server.write(
        { ...target, namespace: STAND_IN_NAMESPACE },
        asCreation(write, body),
      )
      return withValue(answer, NAMESPACE, target.namespace)
    } catch (error) {
      // The stand-in's own objects, rights and quotas say nothing about the namespace to come.
      if (hasStatus(error, 403, 404, 409) || this.isExcused(error, target)) return undefined
      throw error
    }
  }

  /** An error is forgiven only where it names something that the overlay would have put right. */
  private isExcused(error: unknown, target: Target): boolean {
    const { overlay } = this.options
    if (isAlreadyExists(error)) return overlay.find(target) !== undefined
    if (!(error instanceof ApiError)) return false
    const { plural, group } = target.resource
    const newKind = overlay.newKinds.some(kind => kind.plural === plural && kind.group === group)
    // A CRD that would be changed is still judged by its old schema.
    if (newKind && hasStatus(error, 404, 422)) return textAt(error.body, 'details', 'kind') !== 'namespaces'
    if (error.status === 422) return /already allocated/.test(error.message) && this.wouldFreeService()
    const isMissing = ({ target: { name }, intent }: Forecast): boolean =>
      intent !== undefined &&
      (error.message.includes(`"${name}" not found`) || error.message.includes(`with name ${name} was found`))
    return hasStatus(error, 403, 404) && overlay.all().some(isMissing)
  }

  private wouldFreeService(): boolean {
    return this.options.overlay.all().some(({ target, object }) => target.resource.kind === 'Service' && !object)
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
    if (!intent) return { object: await this.dryRunReplace(target, next, object) }

    // A dry run makes up addresses and names, and would refuse them if sent back; so they are left out.
    const nextIntent = withoutMadeUp(withValue(next, MANAGED, undefined), object, intent)
    const normal = await this.dryRunCreate(target, { verb: 'create', body: nextIntent })
    if (!normal) return { object: next, intent: nextIntent }
    const patch = mergePatchBetween(withoutMadeUp(object, object, intent), withoutMadeUp(normal, normal, nextIntent))
    const patched = withValue(objectAt(applyMergePatch(object, patch)), MANAGED, dig(next, ...MANAGED))
    // The patch was made with no node ports on either side, so it says nothing of them.
    const whole = object.kind === 'Service' ? withValue(patched, PORTS, dig(normal, ...PORTS)) : patched
    return { object: withNodePortsKept(whole, object, nextIntent), intent: nextIntent }
  }

  /** What a server-side apply comes to own turns only on its manifest, so the server can tell without the object. */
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
      if (!hasStatus(error, 400, 403, 404, 422)) throw error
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
