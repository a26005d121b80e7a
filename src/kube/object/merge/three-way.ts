import { isDeepStrictEqual } from 'node:util'
import { canonicalJson, dig, isObject, objectAt, type Json, type JsonObject } from '../../../values/json.js'
import { builtInKindOf, fieldName, type Shape } from '../built-in-rules.js'
import { covers, isSameByMark } from './list-items.js'
import type { FieldRule, MergeRules } from './rules.js'
import { isReplaceMark } from './strategic.js'
import { displacedByApply } from './unions.js'

interface Sides<T> {
  /** What was applied before. */
  last: T
  desired: T
  live: T
}

/**
 * The live object with what is desired set, and with what was applied before and is no longer desired taken out.
 * Whatever neither names belongs to someone else, and stays, unless it cannot stand beside what is desired.
 */
export const threeWayMerge = (sides: Sides<JsonObject>, rules: MergeRules, { displaces = true } = {}): JsonObject =>
  mergeMaps(sides, [], { kind: displaces ? builtInKindOf(sides.live) : undefined, rules })

function mergeMaps({ last, desired, live }: Sides<JsonObject>, path: string[], shape: Shape): JsonObject {
  const merged = new Map(Object.entries(live))
  for (const [key, applied] of Object.entries(last)) {
    if (applied === null || dig(desired, key) !== undefined) continue
    const rest = withoutApplied(applied, merged.get(key), [...path, key], shape)
    if (rest === undefined) merged.delete(key)
    else merged.set(key, rest)
  }
  for (const [key, value] of Object.entries(desired)) {
    // A null that was applied before has done its work; what is there now is a default or someone else's.
    if (value === undefined || (value === null && dig(last, key) === null)) continue
    if (value === null) merged.delete(key)
    else
      merged.set(
        key,
        mergeValues({ last: dig(last, key), desired: value, live: merged.get(key) }, [...path, key], shape),
      )
  }

  // A field that has just gone counts as one that is set to null.
  const wanted = Object.fromEntries([
    ...Object.keys(live).flatMap(key => (merged.has(key) ? [] : [[key, null] as const])),
    ...Object.entries(desired).filter(([, value]) => value != null),
  ])
  for (const key of displacedByApply(fieldName(shape.kind, path), wanted, live)) merged.delete(key)

  const result = Object.fromEntries(merged)
  const foreign = Object.keys(result).filter(key => dig(desired, key) === undefined)
  const mayBeUnion = path[0] === 'spec' && path.length > 1 && foreign.length > 0
  if (mayBeUnion && !isDeepStrictEqual(result, live) && shape.rules(path)?.retainKeys)
    foreign.forEach(key => delete result[key])
  return result
}

/** Others add to labels, annotations and data, so dropping the whole map takes out only our own keys. */
export const isSharedMap = (field = ''): boolean => /^(metadata|labels|annotations|data|binaryData)$/.test(field)

function withoutApplied(
  applied: Json | undefined,
  live: Json | undefined,
  path: string[],
  shape: Shape,
): Json | undefined {
  let rest: Json = []
  if (Array.isArray(applied) && Array.isArray(live)) {
    rest = mergeLists({ last: applied, desired: [], live }, path, shape)
  } else if (isObject(applied) && isObject(live) && isSharedMap(path.at(-1))) {
    rest = mergeMaps({ last: applied, desired: {}, live }, path, shape)
  }
  return Object.keys(rest).length ? rest : undefined
}

function mergeValues(sides: Sides<Json | undefined>, path: string[], shape: Shape): Json {
  const { last, desired = null, live } = sides
  if (isObject(desired)) return mergeMaps({ last: objectAt(last), desired, live: objectAt(live) }, path, shape)
  // A strategic patch may say that a list is replaced, not merged.
  if (Array.isArray(desired) && desired.some(isReplaceMark)) return desired.filter(item => !isReplaceMark(item))
  if (!Array.isArray(desired) || !Array.isArray(live)) return desired
  return mergeLists({ last: Array.isArray(last) ? last : [], desired, live }, path, shape)
}

function mergeLists(sides: Sides<Json[]>, path: string[], shape: Shape): Json[] {
  const { last, desired, live } = sides
  if (live.length === 0 || isDeepStrictEqual(desired, live)) return desired
  const rule = shape.rules(path)
  if (rule?.keys) return mergeKeyed(sides, rule, path, shape)
  // With no schema, fields added to the items of an unchanged list are taken for a controller's defaults.
  return !rule && isDeepStrictEqual(last, desired) && covers(live, desired) ? live : desired
}

/** Our items come in our order; each foreign one stays behind the item that it followed, unless it repeats our key. */
function mergeKeyed(sides: Sides<Json[]>, rule: FieldRule, path: string[], shape: Shape): Json[] {
  const [last, desired, live] = [byKey(sides.last, rule), byKey(sides.desired, rule), byKey(sides.live, rule)]
  const ours = new Map(
    [...desired].map(([key, item]) => [
      key,
      mergeValues({ last: last.get(key), desired: item, live: live.get(key) }, path, shape),
    ]),
  )
  const field = fieldName(shape.kind, path)
  // A Service's port may go without a name only while it is the only one. On a first apply, the manifest's ports win.
  const isNameless = (item: Json): boolean => field === 'Service.spec.ports' && last.size === 0 && !dig(item, 'name')
  const clashes = (item: Json): boolean =>
    [...ours.values()].some(own => isSameByMark(own, item, field) || isNameless(own) || isNameless(item))

  const followers = new Map<string | undefined, Json[]>([[undefined, []]])
  let leader: string | undefined
  for (const [key, item] of live) {
    if (desired.has(key)) followers.set((leader = key), [])
    else if (!last.has(key) && !desired.has(key.replace(/\++$/, '')) && !clashes(item))
      followers.get(leader)?.push(item)
  }
  return [
    ...(followers.get(undefined) ?? []),
    ...[...ours].flatMap(([key, item]) => [item, ...(followers.get(key) ?? [])]),
  ]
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
