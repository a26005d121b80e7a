import mapValues from 'lodash/mapValues.js'
import { applyMergePatch, withValue, without, withoutNulls } from '../../values/json-edit.js'
import { dig, isObject, objectAt, objectsAt, textAt, type Json, type JsonObject } from '../../values/json.js'
import { withRulesOnDemand } from '../client/openapi.js'
import type { Write } from '../client/store.js'
import { builtInKindOf } from '../object/built-in-rules.js'
import { applyJsonPatch } from '../object/merge/json-patch.js'
import type { MergeRules } from '../object/merge/rules.js'
import { strategicMerge } from '../object/merge/strategic.js'
import { threeWayMerge } from '../object/merge/three-way.js'
import type { Target } from '../object/resource.js'
import { foldStringData } from '../object/secret.js'

const KEPT_BY_REPLACE = [
  ['metadata', 'uid'],
  ['metadata', 'creationTimestamp'],
  ['metadata', 'managedFields'],
  ['spec', 'clusterIP'],
  ['spec', 'clusterIPs'],
]

/** What the server would make of an update, before it applies its defaults. `last` is what the same manager applied. */
export async function applyLocally(
  { resource, subresource }: Target,
  object: JsonObject,
  write: Write,
  loadRules: () => Promise<MergeRules>,
  last: JsonObject = {},
): Promise<JsonObject> {
  // A custom resource would refuse a strategic patch, and get a plain one.
  const isPlain = write.verb === 'patch' && write.type === 'strategic-merge' && !builtInKindOf(object)
  const sent: Write = isPlain ? { ...write, type: 'merge' } : write
  const next = withoutFormerType(foldStringData(await updated(object, sent, loadRules, last)), object)
  if (subresource === 'status') return withValue(object, ['status'], next.status)
  return resource.subresources.includes('status') ? withValue(next, ['status'], object.status) : next
}

async function updated(
  live: JsonObject,
  write: Write,
  loadRules: () => Promise<MergeRules>,
  last: JsonObject,
): Promise<JsonObject> {
  if (write.verb !== 'patch') {
    return KEPT_BY_REPLACE.reduce(
      (next, path) => withValue(next, path, dig(next, ...path) ?? dig(live, ...path)),
      write.body,
    )
  }
  if (write.through) return write.through.outcome(write.body)
  if (write.type === 'json') return applyJsonPatch(live, objectsAt(write.body))
  if (write.type === 'merge') return objectAt(applyMergePatch(live, withoutNullsInLists(write.body)))
  const desired = objectAt(write.body)
  return withRulesOnDemand(loadRules, rules =>
    write.type === 'apply'
      ? threeWayMerge({ last, desired, live }, rules)
      : strategicMerge(live, desired, { kind: builtInKindOf(live), rules }),
  )
}

/** The fields of a Service that only some types have. */
const BY_TYPE: [RegExp, string[]][] = [
  [/^LoadBalancer$/, ['allocateLoadBalancerNodePorts', 'healthCheckNodePort', 'loadBalancerClass']],
  [/^(NodePort|LoadBalancer)$/, ['externalTrafficPolicy', 'nodePort']],
  [/^(?!ExternalName)/, ['clusterIP', 'clusterIPs', 'ipFamilies', 'ipFamilyPolicy', 'internalTrafficPolicy']],
]

/** When a Service changes its type, the server drops the fields that were there for the former one. */
function withoutFormerType(next: JsonObject, live: JsonObject): JsonObject {
  if (live.apiVersion !== 'v1' || live.kind !== 'Service') return next
  const [was = '', is = ''] = [live, next].map(service => textAt(service, 'spec', 'type'))
  const fields = BY_TYPE.flatMap(([types, keys]) => (types.test(was) && !types.test(is) ? keys : []))
  const nodePorts = objectsAt(next, 'spec', 'ports').map((_, n) => ['spec', 'ports', n, 'nodePort'])
  return without(
    next,
    fields.flatMap(key => (key === 'nodePort' ? nodePorts : [['spec', key]])),
  )
}

/** Unlike RFC 7386, the server takes a null inside a merge patch's list to mean absent too. */
function withoutNullsInLists(patch: Json): Json {
  if (Array.isArray(patch)) return patch.map(item => (isObject(item) ? withoutNulls(item) : item))
  return isObject(patch) ? mapValues(patch, value => value && withoutNullsInLists(value)) : patch
}
