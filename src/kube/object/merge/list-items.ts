import { canonicalJson, dig, isObject, type Json, type JsonObject } from '../../../values/json.js'
import type { FieldRule } from './rules.js'

/** One list that merges item by item. */
export interface KeyedList {
  /** As `fieldName` gives it. */
  field: string
  /** The first is the one by which the server merges. */
  keys: NonNullable<FieldRule['keys']>
  /** The map of the patch that holds the list. */
  parent: JsonObject
}

type ItemMatcher = (item: Json, live: Json) => boolean

const MAY_REPEAT = /\.(env|ports|hostAliases|imagePullSecrets|secrets|topologySpreadConstraints)$/

/** The server stores an empty key as none. */
export const mergeKeyOf = (item: Json, { keys: [first] }: KeyedList): string =>
  canonicalJson(first ? (dig(item, first[0]) ?? '') : item)

/** Whether `live` has all that `wanted` gives. */
export function covers(live: Json | undefined, wanted: Json | undefined): boolean {
  if (isObject(wanted)) return isObject(live) && Object.keys(wanted).every(key => covers(dig(live, key), wanted[key]))
  if (!Array.isArray(wanted)) return (live ?? null) === wanted
  return Array.isArray(live) && live.length === wanted.length && wanted.every((item, n) => covers(live[n], item))
}

/** The values besides its key that must be unique in a list. The empty name of a Service's only port counts. */
function uniqueMarksOf(item: Json, field: string): string[] {
  if (field.endsWith('.ownerReferences')) return dig(item, 'controller') ? ['controller'] : []
  if (!field.endsWith('.ports')) return []
  const name = dig(item, 'name') ?? ''
  const outside = dig(item, 'nodePort') ?? dig(item, 'hostPort')
  return [
    ...(name || field.startsWith('Service.') ? [name] : []),
    ...(outside ? [[outside, dig(item, 'protocol') ?? 'TCP', dig(item, 'hostIP') ?? '']] : []),
  ].map(canonicalJson)
}

/** Whether two items with different keys are still the same item, such as a renumbered port. */
export const isSameByMark = (item: Json, other: Json, field: string): boolean =>
  uniqueMarksOf(item, field).some(mark => uniqueMarksOf(other, field).includes(mark))

/**
 * For each item of a patch, the position of the live item that it means. New items get positions past the end.
 * The server goes by the merge key alone, and so takes 53/UDP for 53/TCP.
 */
export function pairItems(items: Json[], live: Json[], list: KeyedList): number[] {
  const [keys, liveKeys] = [items, live].map(each => each.map(item => mergeKeyOf(item, list))) as [string[], string[]]
  const paired = new Map<number, number>()
  const free = new Set(live.keys())
  // If two variables have the same name, the later one wins.
  const inOrder = (positions: Iterable<number>): number[] =>
    list.field.endsWith('.env') ? [...positions].reverse() : [...positions]
  const mayRepeat = MAY_REPEAT.test(list.field)
  const firstOf = (n: number): number => (mayRepeat ? n : keys.indexOf(keys[n] ?? ''))

  for (const [needsKey, isLike] of matchersFor(list)) {
    for (const n of inOrder(items.keys()).filter(each => !paired.has(each) && firstOf(each) === each)) {
      const match = inOrder(free).find(
        m => (!needsKey || keys[n] === liveKeys[m]) && isLike(items[n] ?? null, live[m] ?? null),
      )
      if (match !== undefined && free.delete(match)) paired.set(n, match)
    }
  }
  return items.map((_, n) => paired.get(firstOf(n)) ?? live.length + firstOf(n))
}

/** The tests for being the same item, surest first, each with whether the merge keys must be equal too. */
function matchersFor({ field, keys: [, second], parent }: KeyedList): [boolean, ItemMatcher][] {
  const byMark: ItemMatcher = (item, live) => isSameByMark(item, live, field)
  const byContent: ItemMatcher = (item, live) => !field.endsWith('.env') && covers(live, item)
  if (!second) {
    return [
      [true, byContent],
      [true, () => true],
      [false, byMark],
    ]
  }
  const [name, fallback] = second
  const stored = (item: Json): Json | undefined => dig(item, name) ?? fallback
  // A whole pod spec lists all its constraints, and one with no maxSkew cannot be new.
  const isEdit: ItemMatcher = item =>
    field.endsWith('.ports')
      ? !dig(item, name) && !dig(item, 'name')
      : parent.containers !== undefined || !dig(item, 'maxSkew')
  return [
    [true, (item, live) => dig(item, name) === stored(live) && byMark(item, live)],
    [true, (item, live) => dig(item, name) === stored(live)],
    [true, byMark],
    [true, (item, live) => stored(item) === stored(live)],
    [false, byMark],
    [true, isEdit],
  ]
}

/** Whether a `$patch: delete` item means this live one. With no protocol or name, it means each port of its number. */
export function isDeletedBy(directive: Json, live: Json, list: KeyedList): boolean {
  const [, second] = list.keys
  const narrowing = second ? [second, ['name', dig(directive, 'name')] as const] : []
  return (
    mergeKeyOf(directive, list) === mergeKeyOf(live, list) &&
    narrowing.every(
      ([name, fallback]) => !dig(directive, name) || dig(directive, name) === (dig(live, name) ?? fallback),
    )
  )
}
