import isEmpty from 'lodash/isEmpty.js'
import { mergePatchBetween, withValue } from '../../values/json-edit.js'
import { dig, isObject, listAt, objectAt, type Json, type JsonObject } from '../../values/json.js'
import type { PatchType } from '../client/store.js'
import { builtInShape, fieldName, type Shape } from '../object/built-in-rules.js'
import { isDeletedBy, isSameByMark, mergeKeyOf, pairItems, type KeyedList } from '../object/merge/list-items.js'
import type { MergeRules } from '../object/merge/rules.js'
import { isDirective, strategicMerge } from '../object/merge/strategic.js'
import { displacedByPatch } from '../object/merge/unions.js'
import { VERSION } from '../object/resource.js'

/**
 * The patch that does to `live` what `manifest` says, and no more; undefined if none is needed. Mostly that is the
 * manifest itself. Where the server would confuse two items or keep a field that must give way, the merge is done here.
 */
export function strategicPatch(
  manifest: JsonObject,
  live: JsonObject,
  rules: MergeRules,
): { type: PatchType; body: JsonObject } | undefined {
  const shape = builtInShape(live)
  if (!shape.kind || isUnambiguousMap(manifest, live, shape, [])) return { type: 'strategic-merge', body: manifest }
  const merged = strategicMerge(live, manifest, { ...shape, rules: path => shape.rules(path) ?? rules(path) })
  const body = mergePatchBetween(live, merged)
  return isEmpty(body) ? undefined : { type: 'merge', body: withValue(body, VERSION, dig(manifest, ...VERSION)) }
}

function isUnambiguousMap(wanted: JsonObject, live: JsonObject, shape: Shape, path: string[]): boolean {
  if (wanted.$patch) return wanted.$patch !== 'merge'
  if (displacedByPatch(fieldName(shape.kind, path), wanted, live).length) return false
  return Object.entries(wanted).every(([key, value]) => {
    if (typeof value !== 'object' || value === null || isDirective(key)) return true
    const [here, present] = [[...path, key], dig(live, key)]
    // With nothing to merge into, the server drops a map that has a directive, or stores the directive as an item.
    if (present === undefined) return !hasDirective(value)
    if (isObject(value)) return isUnambiguousMap(value, objectAt(present), shape, here)
    const keys = shape.rules(here)?.keys
    const list = keys && { field: fieldName(shape.kind, here), keys, parent: wanted }
    return list ? isUnambiguousList(value, listAt(present), list, shape, here) : !hasDirective(value)
  })
}

/** Whether the merge key alone, which is all that the server looks at, finds the item that each one means. */
function isUnambiguousList(given: Json[], live: Json[], list: KeyedList, shape: Shape, path: string[]): boolean {
  const [keys = [], liveKeys = []] = [given, live].map(items => items.map(item => mergeKeyOf(item, list)))
  const isAmbiguous = (each: string[]): boolean => new Set(each).size < each.length || each.includes('""')
  if (isAmbiguous(keys) || isAmbiguous(liveKeys)) return false
  const positions = pairItems(given, live, list)
  return given.every((item, n) => {
    const at = liveKeys.indexOf(keys[n] ?? '')
    const directive = dig(item, '$patch')
    if (directive === 'delete') return at < 0 || isDeletedBy(item, live[at] ?? null, list)
    // The server takes an item's own `$patch: replace` for the whole list's.
    if (directive || positions[n] !== (at < 0 ? live.length + n : at)) return false
    if (live.some((other, m) => !positions.includes(m) && isSameByMark(item, other, list.field))) return false
    return at < 0 ? !hasDirective(item) : isUnambiguousMap(objectAt(item), objectAt(live, at), shape, path)
  })
}

function hasDirective(value: Json | undefined): boolean {
  if (Array.isArray(value)) return value.some(hasDirective)
  return isObject(value) && Object.entries(value).some(([key, item]) => isDirective(key) || hasDirective(item))
}
