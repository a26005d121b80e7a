import { isDeepStrictEqual } from 'node:util'
import { canonicalJson, dig, listAt, objectsAt, type JsonObject } from '../../values/json.js'
import type { Change } from '../object/change.js'
import { labelMatcher, selectorText } from '../object/selector.js'
import { LIKELY_MS, PAUSE_MS, pauseBefore, type Access, type Reaction } from './reaction.js'

const RBAC = /^(rbac\.authorization\.k8s\.io|authorization\.openshift\.io)$/
const CLUSTER_ROLES = '/apis/rbac.authorization.k8s.io/v1/clusterroles'

/** The writer's own requests are not held up, since it had its rights already. If one is refused, it is repeated. */
const asksForRights = (access: Access): boolean => (access.plural ?? '').endsWith('reviews') || access.isByAnother

/** A grant, or its loss, reaches the authoriser through a cache, and aggregated roles through a controller. */
export function authorizationReactions({ target: { resource }, before, after }: Change): Reaction[] {
  if (!RBAC.test(resource.group) || !/Role(Binding)?$/.test(resource.kind)) return []
  const reactions = [pauseBefore(asksForRights), { timeoutMs: 2 * PAUSE_MS, cures: /forbidden/ }]
  const mayAggregate = (role: JsonObject | undefined): unknown =>
    dig(role, 'metadata', 'labels') ?? role?.aggregationRule
  return resource.kind === 'ClusterRole' && [before, after].some(mayAggregate) ? [...reactions, AGGREGATION] : reactions
}

const AGGREGATION: Reaction = {
  timeoutMs: LIKELY_MS,
  delays: access => (access.plural === 'clusterroles' && !access.isWrite) || asksForRights(access),
  async isDone(read) {
    const roles = objectsAt(await read(CLUSTER_ROLES), 'items')
    return roles.every(role => !role.aggregationRule || isAggregated(role, roles))
  },
}

function isAggregated(role: JsonObject, roles: JsonObject[]): boolean {
  const matchers = objectsAt(role, 'aggregationRule', 'clusterRoleSelectors').map(selectorText).map(labelMatcher)
  const parts = roles.filter(other => other !== role && matchers.some(matches => matches(other)))
  const rulesOf = (some: JsonObject[]): Set<string> =>
    new Set(some.flatMap(each => listAt(each, 'rules')).map(rule => canonicalJson(rule)))
  return isDeepStrictEqual(rulesOf([role]), rulesOf(parts))
}
