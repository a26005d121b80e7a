import { dig, objectAt, objectsAt, type JsonObject } from '../values/json.js'
import { applyMergePatch, withValue } from './edit.js'
import { applyJsonPatch } from './json-patch.js'
import { withRulesOnDemand, type MergeRules } from './merge-rules.js'
import type { Target } from './resource.js'
import type { Write } from './store.js'
import { threeWayMerge } from './three-way.js'

const KEPT_BY_REPLACE = [
  ['metadata', 'uid'],
  ['metadata', 'creationTimestamp'],
  ['spec', 'clusterIP'],
  ['spec', 'clusterIPs'],
]

/** What the server would make of an update, before it applies its defaults. */
export async function applyLocally(
  { resource, subresource }: Target,
  object: JsonObject,
  write: Write,
  loadRules: () => Promise<MergeRules>,
): Promise<JsonObject> {
  const next = await updated(object, write, loadRules)
  if (subresource === 'status') return withValue(object, ['status'], next.status)
  return resource.subresources.includes('status') ? withValue(next, ['status'], object.status) : next
}

async function updated(live: JsonObject, write: Write, loadRules: () => Promise<MergeRules>): Promise<JsonObject> {
  if (write.verb !== 'patch') {
    return KEPT_BY_REPLACE.reduce(
      (next, path) => withValue(next, path, dig(next, ...path) ?? dig(live, ...path)),
      write.body,
    )
  }
  if (write.through) return write.through.outcome(write.body)
  if (write.type === 'json') return applyJsonPatch(live, objectsAt(write.body))
  if (write.type === 'merge') return objectAt(applyMergePatch(live, write.body))
  return withRulesOnDemand(loadRules, rules => threeWayMerge({ last: {}, desired: objectAt(write.body), live }, rules))
}
