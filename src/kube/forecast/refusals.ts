import { isDeepStrictEqual } from 'node:util'
import { canonicalJson, dig, listAt, objectsAt, textAt, type JsonObject } from '../../values/json.js'
import type { LiveStore } from '../client/store.js'
import { ApiError, hasStatus, unlessForbidden } from '../object/errors.js'
import { ADMISSION, isKind, keyOf, type Resource, type Target } from '../object/resource.js'
import type { Forecast, Overlay } from './overlay.js'

const POLICY = /ValidatingAdmissionPolicy '([^']+)'(?: with binding '([^']+)')? denied/
const WEBHOOK = /admission webhook "([^"]+)" denied|failed calling webhook "([^"]+)"/
const NO_RIGHT = /[Uu]ser "([^"]+)" (?:cannot \w+ resource|.*is attempting to grant RBAC)/
const TAKEN = /already allocated/
/** A LimitRange's default limit is filled in before a pod is validated. */
const ABOVE_LIMIT = /must be less than or equal to \S+ limit/
const LIMITED = ['Pod', 'PersistentVolumeClaim']
export const RBAC_KIND = /^(Cluster)?Role(Binding)?$/

/** Kubernetes' own groups. The Gateway API, volume snapshots and the vertical autoscaler come as CRDs. */
export const isBuiltInGroup = (group: string): boolean =>
  /^[^.]*$|(?<!^gateway\.networking|^snapshot\.storage|^autoscaling)\.k8s\.io$/.test(group)

/** Whether the server found fault with the manifest itself, whatever else the cluster holds. */
export const isInvalid = (error: unknown, { resource }: Target): boolean =>
  hasStatus(error, 400, 422) &&
  ![POLICY, WEBHOOK, TAKEN].some(pattern => pattern.test(error.message)) &&
  !(resource.kind === 'Pod' && ABOVE_LIMIT.test(error.message))

/** Whether the server refused the request, as opposed to failing or reporting a conflict. */
export const isRefusal = (error: unknown): error is ApiError =>
  hasStatus(error, 400, 403, 404, 422) ||
  (error instanceof ApiError && (POLICY.test(error.message) || WEBHOOK.test(error.message)))

interface Case {
  error: ApiError
  target: Target
  /** The would-be changes that came before the refused request. */
  earlier: Forecast[]
}

/** A dry run sees the cluster as it is. Whether an earlier would-be change may remove the reason for a refusal. */
export async function mayBeLifted(
  error: unknown,
  target: Target,
  { overlay, server }: { overlay: Overlay; server: LiveStore },
): Promise<boolean> {
  if (!isRefusal(error)) return false
  const earlier = overlay.all().filter(each => !each.object || keyOf(each.target) !== keyOf(target))
  const refused = { error, target, earlier }
  // A new schema may accept what the server's present one does not.
  const isRedefined = overlay.wouldBeCrd(target.resource) !== undefined
  if (NO_RIGHT.test(error.message)) return wouldBeGranted(error, target.resource, overlay)
  if ([403, 404].includes(error.status) && earlier.some(each => wouldSupply(each, error))) return true
  if (error.status === 404) return isRedefined && textAt(error.body, 'details', 'kind') !== 'namespaces'
  if (earlier.some(each => wouldMutate(each, target.resource))) return true
  if (POLICY.test(error.message)) return affectsPolicy(refused, server)
  if (WEBHOOK.test(error.message)) return affectsWebhook(refused)
  if (isInvalid(error, target)) return isRedefined
  return earlier.some(each => affectsBuiltInCheck(each, refused))
}

/** Whether the server's RBAC refused a right that a would-be role or binding may give. */
export function wouldBeGranted(error: unknown, resource: Resource, overlay: Overlay): boolean {
  const user = hasStatus(error, 403) && NO_RIGHT.exec(error.message)?.[1]
  if (!user) return false
  const isUser = (subject: JsonObject): boolean =>
    subject.kind === 'Group' || `:${user}`.endsWith(`:${textAt(subject, 'name')}`)
  const isEscalation = error.message.includes('attempting to grant')
  return overlay.all().some(forecast => {
    const { target, object, stored } = forecast
    if (!RBAC_KIND.test(target.resource.kind)) return false
    if (target.resource.kind.endsWith('Binding')) return objectsAt(object, 'subjects').some(isUser)
    if (isEscalation) return stored !== undefined && differsAt(forecast, 'rules')
    return differsAt(forecast, 'rules') && objectsAt(object, 'rules').some(rule => ruleMatches(rule, resource))
  })
}

export const differsAt = ({ stored, object }: Forecast, ...path: string[]): boolean =>
  !isDeepStrictEqual(dig(stored, ...path), dig(object, ...path))

/** RBAC and admission spell their rules alike. */
export const ruleMatches = (rule: JsonObject, { group, plural }: Resource): boolean =>
  listAt(rule, 'apiGroups').some(each => each === '*' || each === group) &&
  listAt(rule, 'resources').some(each => typeof each === 'string' && ['*', plural].includes(each.split('/')[0] ?? ''))

/** Whether a webhook configuration or a policy has a rule for the kind. */
export const admits = (configuration: JsonObject | undefined, resource: Resource): boolean =>
  [
    ...objectsAt(configuration, 'webhooks').flatMap(webhook => objectsAt(webhook, 'rules')),
    ...objectsAt(configuration, 'spec', 'matchConstraints', 'resourceRules'),
  ].some(rule => ruleMatches(rule, resource))

const wouldSupply = ({ target: { name }, intent }: Forecast, { message }: ApiError): boolean =>
  intent !== undefined && (message.includes(`"${name}" not found`) || message.includes(`with name ${name} was found`))

const isNamespaceOf = (target: Target, { target: { resource, name } }: Forecast): boolean =>
  isKind(resource, '', 'Namespace') && name === target.namespace

/** An object that is changed or deleted may free a name, a port or its share of a quota. */
const mayFree = (forecast: Forecast, { resource }: Target): boolean =>
  forecast.target.resource.kind === resource.kind && (!forecast.object || forecast.stored !== undefined)

/** Mutation comes first, so every later check may see another object. */
function wouldMutate(forecast: Forecast, resource: Resource): boolean {
  const { target, object, stored } = forecast
  if (target.resource.group !== ADMISSION || !target.resource.kind.startsWith('Mutating')) return false
  if (!differsAt(forecast, 'webhooks') && !differsAt(forecast, 'spec')) return false
  return target.resource.kind.endsWith('Binding') || [stored, object].some(each => admits(each, resource))
}

/** A policy sees the object, its namespace, its parameters and the user's rights. */
async function affectsPolicy({ error, target, earlier }: Case, server: LiveStore): Promise<boolean> {
  const [, name, binding] = POLICY.exec(error.message) ?? []
  const isNamed = ({ target: other }: Forecast): boolean =>
    other.resource.group === ADMISSION && [name, binding].includes(other.name)
  if (earlier.some(each => isNamed(each) || isNamespaceOf(target, each))) return true
  if (earlier.length === 0) return false
  const path = `/apis/${ADMISSION}/v1/validatingadmissionpolicies/${name}`
  const policy = await server.api.json({ path }).catch(unlessForbidden)
  if (!policy) return true
  const asksForRights = canonicalJson(policy.spec).includes('authorizer')
  return earlier.some(
    ({ target: { resource } }) =>
      resource.kind === textAt(policy, 'spec', 'paramKind', 'kind') || (asksForRights && RBAC_KIND.test(resource.kind)),
  )
}

/** A webhook may read anything. Policy engines keep their rules in custom resources, and their settings in ConfigMaps. */
function affectsWebhook({ error, target, earlier }: Case): boolean {
  const [, denier, unreachable] = WEBHOOK.exec(error.message) ?? []
  const words = new Set(error.message.split(/[^\w.-]+/))
  return earlier.some(forecast => {
    const { resource, name, namespace } = forecast.target
    if (resource.group === ADMISSION)
      return objectsAt(forecast.stored, 'webhooks').some(each => each.name === (denier ?? unreachable))
    const mayServeIt = namespace !== undefined && (namespace !== target.namespace || unreachable !== undefined)
    return (
      mayServeIt ||
      isNamespaceOf(target, forecast) ||
      mayFree(forecast, target) ||
      (resource.kind !== target.resource.kind && (!isBuiltInGroup(resource.group) || words.has(name)))
    )
  })
}

/** The built-in admission plugins of Kubernetes and OpenShift, told apart by their messages. */
function affectsBuiltInCheck(forecast: Forecast, { error: { message }, target }: Case): boolean {
  const { resource, namespace, name } = forecast.target
  const isSameNamespace = namespace === target.namespace
  if (TAKEN.test(message)) return mayFree(forecast, target)
  if (message.includes('violates PodSecurity'))
    return isNamespaceOf(target, forecast) && differsAt(forecast, 'metadata', 'labels')
  if (message.includes('security context constraint'))
    return /Role|^SecurityContextConstraints$/.test(resource.kind) || isNamespaceOf(target, forecast)
  if (resource.kind === 'LimitRange')
    return (
      isSameNamespace &&
      differsAt(forecast, 'spec') &&
      LIMITED.includes(target.resource.kind) &&
      /usage per|limit|quota/.test(message)
    )
  const quota = /quota: ([^\s,:]+)/.exec(message)?.[1]
  if (!quota) return resource.kind.endsWith('Class') && message.toLowerCase().includes(resource.kind.toLowerCase())
  if (resource.kind.endsWith('ResourceQuota')) return name === quota && differsAt(forecast, 'spec')
  // Pods go with the workload that is scaled down or deleted.
  const mayEndPods = target.resource.kind === 'Pod' && dig(forecast.stored, 'spec', 'template') !== undefined
  return isSameNamespace && (mayFree(forecast, target) || mayEndPods)
}
