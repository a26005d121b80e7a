import { withValue } from '../../../values/json-edit.js'
import { objectAt, objectsAt, type JsonObject } from '../../../values/json.js'
import type { LiveStore } from '../../client/store.js'
import { ApiError, unlessForbidden } from '../../object/errors.js'
import { ADMISSION, isKind, keyOf, uidOf, type Target } from '../../object/resource.js'
import type { Forecast, Overlay } from '../overlay.js'
import { admits } from '../refusals.js'
import { claimAddresses } from './addresses.js'
import { conform, schemaOf } from './custom-resource.js'
import { immutableFaults } from './immutable.js'
import { checkQuotas } from './quota.js'
import { mayLoseRight, whoAmI } from './rbac.js'
import type { AdmissionRequest, AdmissionContext } from './request.js'
import { altersParameters, altersRuleFor } from './rule-changes.js'

export interface Admitted extends Pick<Forecast, 'claimed'> {
  object: JsonObject
  /** The server's verdict may not hold, once the earlier writes are real. */
  isDoubted?: boolean
}

/**
 * The server admits a dry run against the cluster as it is. This checks it again against the earlier would-be writes:
 * it refuses what is sure to be refused, and grades as estimated what may be.
 */
export class WouldBeAdmission {
  private user: Promise<JsonObject | undefined> | undefined

  constructor(
    private readonly server: LiveStore,
    private readonly overlay: Overlay,
    private readonly estimated: () => void,
  ) {}

  /** A custom resource as its would-be CRD prunes and defaults it. */
  conformed({ resource }: Pick<Target, 'resource'>, object: JsonObject): JsonObject {
    const crd = this.overlay.wouldBeCrd(resource)
    if (!crd) return object
    this.estimated()
    return objectAt(conform(object, schemaOf(crd, resource)))
  }

  async checkAccess(target: Omit<Target, 'name'>): Promise<void> {
    if (await mayLoseRight(target, this.overlay.all(), () => (this.user ??= whoAmI(this.server.api)))) this.estimated()
  }

  async checkDeletion(target: Target): Promise<void> {
    const context = this.context(target)
    const byPolicy = context.earlier.filter(each => each.target.resource.group.includes('.'))
    if (byPolicy.some(each => altersRuleFor(target, each, byPolicy)) || (await altersParameters(context)))
      this.estimated()
  }

  async admit(given: AdmissionRequest): Promise<Admitted> {
    const { target, body, before } = given
    const { resource } = target
    const [context, known] = [this.context(target), this.overlay.find(target)]
    const { earlier } = context
    const isNew = !before && resource.subresources.includes('status') && this.overlay.wouldBeCrd(resource)
    const after = this.conformed(target, isNew ? withValue(given.after, ['status'], undefined) : given.after)
    const services = earlier.filter(each => isKind(each.target.resource, '', 'Service'))
    const claim = isKind(resource, '', 'Service')
      ? claimAddresses(body, { ...known, object: before }, after, services)
      : undefined
    const quotas = await checkQuotas({ ...given, after }, context)
    const faults = [
      // Only the server's answers have a uid, and all their defaults.
      ...(known && before && uidOf(before) ? immutableFaults(resource, before, after) : []),
      ...(claim?.faults ?? []),
      ...(await this.faultsBySchema({ ...given, after }, context)),
    ]
    const isDoubted =
      faults.length > 0 ||
      !quotas.isSure ||
      claim?.mayClash ||
      earlier.some(each => altersRuleFor(target, each, earlier)) ||
      (await altersParameters(context))
    if (isDoubted) this.estimated()
    const method = before ? 'PATCH' : 'POST'
    if (faults.length) throw invalid(target, faults, method)
    if (quotas.denial) throw forbidden(target, quotas.denial, method)
    return { object: after, claimed: claim?.claimed, isDoubted }
  }

  private async faultsBySchema(
    { target, before, after }: AdmissionRequest,
    { earlier, ask }: AdmissionContext,
  ): Promise<string[]> {
    const crd = this.overlay.wouldBeCrd(target.resource)
    if (!crd) return []
    const { schemaFaults } = await import('./schema-faults.js')
    const faults = schemaFaults(schemaOf(crd, target.resource), after, before)
    if (faults.length === 0) return []
    // A webhook may fill in what is missing before the schema is applied.
    const live = await ask(`/apis/${ADMISSION}/v1/mutatingwebhookconfigurations`).catch(unlessForbidden)
    const wouldBe = earlier.filter(each => each.target.resource.kind.startsWith('Mutating')).map(each => each.object)
    if (![...objectsAt(live, 'items'), ...wouldBe].some(each => admits(each, target.resource))) return faults
    this.server.api.options.warn?.(`Unless a webhook mends it, ${invalid(target, faults, '').message}`)
    return []
  }

  private context(target: Target): AdmissionContext {
    const { overlay, server } = this
    const own = keyOf(target)
    return {
      overlay,
      earlier: overlay.all().filter(each => each.target.name !== target.name || keyOf(each.target) !== own),
      ask: path => overlay.remember(path, () => server.api.json({ path })),
    }
  }
}

/** These are in the server's form, so that callers handle them as they do the server's own. */
function invalid({ resource, name }: Target, faults: string[], method: string): ApiError {
  const listed = faults.length > 1 ? `[${faults.join(', ')}]` : faults.join()
  const kind = [resource.kind, resource.group].filter(Boolean).join('.')
  return new ApiError(422, { reason: 'Invalid', message: `${kind} "${name}" is invalid: ${listed}` }, undefined, method)
}

function forbidden({ resource, name }: Target, reason: string, method: string): ApiError {
  const message = `${resource.plural} "${name}" is forbidden: ${reason}`
  return new ApiError(403, { reason: 'Forbidden', message }, undefined, method)
}
