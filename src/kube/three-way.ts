import { isDeepStrictEqual } from 'node:util'
import { canonicalJson, dig, isObject, objectAt, type Json, type JsonObject } from '../values/json.js'
import type { FieldRule, MergeRules } from './merge-rules.js'

interface Sides<T> {
  /** What was applied before. */
  last: T
  desired: T
  live: T
}

/**
 * The live object with what is desired set, and with what was applied before and is no longer desired taken out.
 * Whatever neither names belongs to someone else, and stays.
 */
export const threeWayMerge = (sides: Sides<JsonObject>, rules: MergeRules): JsonObject => mergeMaps(sides, [], rules)

function mergeMaps({ last, desired, live }: Sides<JsonObject>, path: string[], rules: MergeRules): JsonObject {
  const merged = new Map(Object.entries(live))
  for (const [key, applied] of Object.entries(last)) {
    if (applied === null || dig(desired, key) !== undefined) continue
    const rest = withoutApplied(applied, merged.get(key), [...path, key], rules)
    if (rest === undefined) merged.delete(key)
    else merged.set(key, rest)
  }
  for (const [key, wanted] of Object.entries(desired)) {
    // A null that was applied before has done its work; what is there now is a default or someone else's.
    if (wanted === undefined || (wanted === null && dig(last, key) === null)) continue
    if (wanted === null) merged.delete(key)
    else
      merged.set(
        key,
        mergeValues({ last: dig(last, key), desired: wanted, live: merged.get(key) }, [...path, key], rules),
      )
  }

  const result = Object.fromEntries(merged)
  const foreign = Object.keys(result).filter(key => dig(desired, key) === undefined)
  const mayBeUnion = path[0] === 'spec' && path.length > 1 && foreign.length > 0
  if (mayBeUnion && !isDeepStrictEqual(result, live) && rules(path)?.retainKeys)
    foreign.forEach(key => delete result[key])
  return result
}

/** Others add to labels, annotations and data, so dropping the whole map takes out only our own keys. */
const SHARED_MAPS = new Set(['labels', 'annotations', 'data', 'binaryData'])

function withoutApplied(
  applied: Json | undefined,
  live: Json | undefined,
  path: string[],
  rules: MergeRules,
): Json | undefined {
  let rest: Json = []
  if (Array.isArray(applied) && Array.isArray(live)) {
    rest = mergeLists({ last: applied, desired: [], live }, path, rules)
  } else if (
    isObject(applied) &&
    isObject(live) &&
    (SHARED_MAPS.has(path.at(-1) ?? '') || path.at(-1) === 'metadata')
  ) {
    rest = mergeMaps({ last: applied, desired: {}, live }, path, rules)
  }
  return Object.keys(rest).length ? rest : undefined
}

function mergeValues(sides: Sides<Json | undefined>, path: string[], rules: MergeRules): Json {
  const { last, desired = null, live } = sides
  if (isObject(desired)) return mergeMaps({ last: objectAt(last), desired, live: objectAt(live) }, path, rules)
  // A strategic patch may say that a list is replaced, not merged.
  if (Array.isArray(desired) && desired.some(isReplaceMark)) return desired.filter(item => !isReplaceMark(item))
  if (!Array.isArray(desired) || !Array.isArray(live)) return desired
  return mergeLists({ last: Array.isArray(last) ? last : [], desired, live }, path, rules)
}

export const isReplaceMark = (item: Json): boolean => isDeepStrictEqual(item, { $patch: 'replace' })

function mergeLists(sides: Sides<Json[]>, path: string[], rules: MergeRules): Json[] {
  const { last, desired, live } = sides
  if (live.length === 0 || isDeepStrictEqual(desired, live)) return desired
  const rule = rules(path)
  if (rule?.keys) return mergeKeyed(sides, rule, path, rules)
  // With no schema, fields added to the items of an unchanged list are taken for a controller's defaults.
  return !rule && isDeepStrictEqual(last, desired) && covers(live, desired) ? live : desired
}

function covers(live: Json | undefined, desired: Json | undefined): boolean {
  if (isObject(desired))
    return isObject(live) && Object.keys(desired).every(key => covers(dig(live, key), desired[key]))
  if (!Array.isArray(desired)) return (live ?? null) === desired
  return Array.isArray(live) && live.length === desired.length && desired.every((item, n) => covers(live[n], item))
}

/** Our items come in our order; each foreign one stays behind the item that it followed, unless it repeats our key. */
function mergeKeyed(sides: Sides<Json[]>, rule: FieldRule, path: string[], rules: MergeRules): Json[] {
  const [last, desired, live] = [byKey(sides.last, rule), byKey(sides.desired, rule), byKey(sides.live, rule)]
  const merged = (key: string): Json =>
    mergeValues({ last: last.get(key), desired: desired.get(key), live: live.get(key) }, path, rules)
  if (rule.inPatchOrder)
    return patchOrder([...desired.keys()], [...live.keys()]).map(key =>
      desired.has(key) ? merged(key) : (live.get(key) ?? null),
    )

  const followers = new Map<string | undefined, Json[]>([[undefined, []]])
  let leader: string | undefined
  for (const [key, item] of live) {
    if (desired.has(key)) followers.set((leader = key), [])
    else if (!last.has(key) && !desired.has(key.replace(/\++$/, ''))) followers.get(leader)?.push(item)
  }
  const ours = [...desired.keys()].flatMap(key => [merged(key), ...(followers.get(key) ?? [])])
  return [...(followers.get(undefined) ?? []), ...ours]
}

/** An item that the patch does not name goes before one that it does only if it stood before that one already. */
function patchOrder(patch: string[], live: string[]): string[] {
  const rest = live.filter(key => !patch.includes(key))
  const ordered = patch.flatMap(key => {
    const ahead = rest.filter(other => live.indexOf(other) < live.indexOf(key))
    return [...rest.splice(0, ahead.length), key]
  })
  return [...ordered, ...rest]
}

/** Kubernetes allows a repeated key, as in `env`; repeats are told apart by their order. */
function byKey(items: Json[], { keys = [] }: FieldRule): Map<string, Json> {
  const keyed = new Map<string, Json>()
  for (const item of items) {
    let key = canonicalJson(keys.length ? keys.map(([name, fallback]) => dig(item, name) ?? fallback ?? null) : item)
    while (keyed.has(key)) key += '+'
    keyed.set(key, item)
  }
  return keyed
}
