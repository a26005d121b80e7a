import { isDeepStrictEqual } from 'node:util'
import { InputError } from '../../../values/input-error.js'
import { withValue } from '../../../values/json-edit.js'
import { canonicalJson, dig, isObject, listAt, objectAt, type Json, type JsonObject } from '../../../values/json.js'
import { fieldName, type Shape } from '../built-in-rules.js'
import { isDeletedBy, isSameByMark, mergeKeyOf, pairItems, type KeyedList } from './list-items.js'
import { displacedByPatch } from './unions.js'

const ORDER = '$setElementOrder/'
const DELETIONS = '$deleteFromPrimitiveList/'

export const isDirective = (key: string): boolean =>
  key === '$patch' || key === '$retainKeys' || key.startsWith(ORDER) || key.startsWith(DELETIONS)

export const isReplaceMark = (item: Json): boolean => isDeepStrictEqual(item, { $patch: 'replace' })

/** A strategic merge patch, applied here. Unlike the server, it tells apart items that share a merge key. */
export function strategicMerge(live: JsonObject, patch: JsonObject, shape: Shape, path: string[] = []): JsonObject {
  const { $patch: directive = 'merge', $retainKeys: retained } = patch
  if (directive === 'delete') return {}
  if (directive !== 'merge' && directive !== 'replace')
    throw new InputError(`${path.join('.')} has $patch: ${canonicalJson(directive)}. Write replace or delete.`)
  const field = fieldName(shape.kind, path)
  // A budget's selector is the one map that a patch always replaces.
  const base = directive === 'replace' || field === 'PodDisruptionBudget.spec.selector' ? {} : live

  const merged = new Map(Object.entries(base))
  for (const key of displacedByPatch(field, patch, base)) merged.delete(key)
  if (Array.isArray(retained)) for (const key of Object.keys(base)) if (!retained.includes(key)) merged.delete(key)
  for (const [key, value] of Object.entries(patch)) {
    const name = isDirective(key) ? key.slice(key.indexOf('/') + 1) : key
    if (name !== key && patch[name] === undefined && merged.has(name))
      merged.set(name, mergeList(listAt(merged.get(name)), patch, name, shape, path))
    if (value === undefined || isDirective(key)) continue
    if (value === null || (dig(value, '$patch') === 'delete' && !merged.has(key))) merged.delete(key)
    else if (isObject(value)) merged.set(key, strategicMerge(objectAt(merged.get(key)), value, shape, [...path, key]))
    else merged.set(key, Array.isArray(value) ? mergeList(listAt(merged.get(key)), patch, key, shape, path) : value)
  }
  return Object.fromEntries(merged)
}

/** The list `name` of the map at `path`, once `parent` has patched that map. */
function mergeList(live: Json[], parent: JsonObject, name: string, shape: Shape, path: string[]): Json[] {
  const here = [...path, name]
  const given = listAt(parent, name)
  const merge = (base: Json | undefined, item: Json): Json =>
    isObject(item) ? strategicMerge(objectAt(base), item, shape, here) : item
  const deletions = given.filter(item => dig(item, '$patch') === 'delete')
  const items = given.filter(item => !deletions.includes(item) && !isBareDirective(item))
  const isLeft = (item: Json): boolean => !listAt(parent, DELETIONS + name).includes(item)

  const isMoot = live.length === 0 || (isDeepStrictEqual(given, live) && !parent[ORDER + name])
  const rule = isMoot ? undefined : shape.rules(here)
  if (!rule?.keys || rule.patchReplaces || given.some(isReplaceMark))
    return (parent[name] ? items.map(item => merge(undefined, item)) : live).filter(isLeft)

  const list: KeyedList = { field: fieldName(shape.kind, here), keys: rule.keys, parent }
  const kept = live.filter(item => !deletions.some(each => isDeletedBy(each, item, list)))
  const positions = pairItems(items, kept, list)
  const patched = new Map<number, Json>()
  positions.forEach((at, n) => patched.set(at, merge(patched.get(at) ?? kept[at], items[n] ?? null)))

  const isSuperseded = (item: Json): boolean => [...patched.values()].some(each => isSameByMark(each, item, list.field))
  const rest = [...kept.entries()].filter(([at, item]) => !patched.has(at) && !isSuperseded(item))
  const order = listAt(parent, ORDER + name).map(item => mergeKeyOf(item, list))
  const rankOf = ([, item]: [number, Json]): number => order.indexOf(mergeKeyOf(item, list))
  const named = [...patched, ...rest.filter(entry => rankOf(entry) >= 0)].sort((a, b) => rankOf(a) - rankOf(b))
  const unnamed = rest.filter(entry => rankOf(entry) < 0)
  return interleave(named, unnamed, kept.length).filter(isLeft)
}

const isBareDirective = (item: Json): boolean =>
  isObject(item) && item.$patch !== undefined && Object.keys(withValue(item, ['$patch'], undefined)).length === 0

/** The server's order: an item that the patch does not name goes before one that it does only if it stood there already. */
function interleave(named: [number, Json][], unnamed: [number, Json][], liveCount: number): Json[] {
  const rest = [...unnamed]
  const ordered = named.flatMap(entry => {
    const ahead = entry[0] < liveCount ? rest.filter(([at]) => at < entry[0]) : []
    return [...rest.splice(0, ahead.length), entry]
  })
  return [...ordered, ...rest].map(([, item]) => item)
}
