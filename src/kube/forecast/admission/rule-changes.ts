import { isDeepStrictEqual } from 'node:util'
import isMatch from 'lodash/isMatch.js'
import omitBy from 'lodash/omitBy.js'
import { dig, objectAt, objectsAt, textAt, type JsonObject } from '../../../values/json.js'
import { ignoreStatus } from '../../object/errors.js'
import { ADMISSION, isCrd, isKind, type Resource, type Target } from '../../object/resource.js'
import type { Forecast } from '../overlay.js'
import { admits, differsAt } from '../refusals.js'
import type { AdmissionContext } from './request.js'

/** The kinds that built-in admission reads, each with the kinds whose admission it affects. */
const ADMISSION_INPUTS: Record<string, RegExp | undefined> = {
  LimitRange: /^(Pod|PersistentVolumeClaim)$/,
  ServiceAccount: /^Pod$/,
  PriorityClass: /^(Pod|PriorityClass)$/,
  RuntimeClass: /^Pod$/,
  SecurityContextConstraints: /^Pod$/,
  StorageClass: /^PersistentVolumeClaim$/,
  IngressClass: /^Ingress$/,
  ClusterResourceQuota: /./,
}
/** Their webhooks take their rules from custom resources. */
const POLICY_ENGINE = /(^|\.)(kyverno\.io|gatekeeper\.sh|kubewarden\.io|jspolicy\.com)$/

/** Whether the would-be change alters how the server would validate or default a write to `target`. */
export function altersRuleFor(target: Target, change: Forecast, all: Forecast[]): boolean {
  const { resource, namespace, name } = change.target
  if (resource.group === ADMISSION)
    return target.resource.group !== ADMISSION && appliesTo(change, target.resource, all)
  if (isCrd(resource)) return name === `${target.resource.plural}.${target.resource.group}` && differsAt(change, 'spec')
  if (resource.kind === 'APIService') return name.endsWith(`.${target.resource.group}`)
  if (isKind(resource, '', 'Namespace')) {
    if (name !== target.namespace) return false
    // Webhooks and policies select by labels. Pod Security's labels, and annotations, affect only pods.
    const [was, is] = [change.stored, change.object].map(each =>
      omitBy(objectAt(each, 'metadata', 'labels'), (_, key) => key.startsWith('pod-security.kubernetes.io/')),
    )
    return target.resource.kind === 'Pod' || !isDeepStrictEqual(was, is)
  }
  if (namespace !== undefined && namespace !== target.namespace) return false
  return POLICY_ENGINE.test(resource.group) || (ADMISSION_INPUTS[resource.kind]?.test(target.resource.kind) ?? false)
}

/** A binding applies to the kinds that its policy does. */
function appliesTo({ stored, object }: Forecast, resource: Resource, all: Forecast[]): boolean {
  const name = textAt(object ?? stored, 'spec', 'policyName')
  if (name === undefined) return [stored, object].some(each => admits(each, resource))
  const policy = all.find(({ target }) => target.resource.kind.endsWith('AdmissionPolicy') && target.name === name)
  return !policy || [policy.stored, policy.object].some(each => admits(each, resource))
}

/** Whether a would-be change is to an object that a policy takes its parameters from. */
export async function altersParameters({ earlier, ask }: AdmissionContext): Promise<boolean> {
  // Parameters are ConfigMaps or custom resources.
  const candidates = earlier.filter(
    ({ target: { resource } }) => resource.kind === 'ConfigMap' || resource.group.includes('.'),
  )
  if (candidates.length === 0) return false
  const bindings = await ask(`/apis/${ADMISSION}/v1/validatingadmissionpolicybindings`).catch(ignoreStatus(403, 404))
  return objectsAt(bindings, 'items').some(binding => {
    const { name, namespace, selector } = objectAt(binding, 'spec', 'paramRef')
    const isSelected = (object: JsonObject | undefined): boolean =>
      selector !== undefined && isMatch(objectAt(object, 'metadata', 'labels'), objectAt(dig(selector, 'matchLabels')))
    return candidates.some(
      ({ target, stored, object }) =>
        (!namespace || namespace === target.namespace) && (name === target.name || [stored, object].some(isSelected)),
    )
  })
}
