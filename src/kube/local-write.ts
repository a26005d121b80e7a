import mapValues from 'lodash/mapValues.js'
import { dig, isObject, objectAt, objectsAt, textAt, type Json, type JsonObject } from '../values/json.js'
import { applyMergePatch, withValue, without, withoutNulls } from './edit.js'
import { applyJsonPatch } from './json-patch.js'
import { withRulesOnDemand, type MergeRules } from './merge-rules.js'
import type { Target } from './resource.js'
import { foldStringData } from './secret.js'
import type { Write } from './store.js'
import { isReplaceMark, threeWayMerge } from './three-way.js'

const BUILT_IN_GROUP = /^[^.]*$|\.(k8s|openshift)\.io$/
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
  const isPlain = write.verb === 'patch' && write.type === 'strategic-merge' && !BUILT_IN_GROUP.test(resource.group)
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
  const inPatchOrder = write.type === 'strategic-merge'
  return withRulesOnDemand(loadRules, rules =>
    threeWayMerge({ last, desired: objectAt(write.body), live }, path => {
      const rule = rules(path)
      return rule && { ...rule, inPatchOrder }
    }),
  )
}

/** When a Service stops being reachable from outside, the server drops the fields that were there for that. */
function withoutFormerType(next: JsonObject, live: JsonObject): JsonObject {
  const isOpen = (service: JsonObject): boolean =>
    /^(NodePort|LoadBalancer)$/.test(textAt(service, 'spec', 'type') ?? '')
  if (live.apiVersion !== 'v1' || live.kind !== 'Service' || !isOpen(live) || isOpen(next)) return next
  const fields = ['externalTrafficPolicy', 'allocateLoadBalancerNodePorts', 'healthCheckNodePort'].map(key => [
    'spec',
    key,
  ])
  return without(next, [...fields, ...objectsAt(next, 'spec', 'ports').map((_, n) => ['spec', 'ports', n, 'nodePort'])])
}

/** Unlike RFC 7386, the server takes a null inside a merge patch's list to mean absent too. */
function withoutNullsInLists(patch: Json): Json {
  if (Array.isArray(patch))
    return patch.filter(item => !isReplaceMark(item)).map(item => (isObject(item) ? withoutNulls(item) : item))
  return isObject(patch) ? mapValues(patch, value => value && withoutNullsInLists(value)) : patch
}
