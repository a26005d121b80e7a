import { Float, Undefined, isDict, type Value } from '../../values/value.js'
import { equal } from './compare.js'

/** Equal values have the same fingerprint; most unequal ones do not. */
function fingerprint(value: Value): string {
  if (value instanceof Undefined) value.raise()
  if (typeof value === 'string') return value
  if (value instanceof Float) return String(value.value)
  if (Array.isArray(value)) return value.map(fingerprint).join()
  if (isDict(value)) return Array.from(value.values(), fingerprint).sort().join()
  return typeof value === 'object' ? '' : String(Number(value))
}

/** A set under Python's equality, for lists and dictionaries too. */
class ValueSet {
  private readonly buckets = new Map<string, Value[]>()

  has(value: Value): boolean {
    return this.buckets.get(fingerprint(value))?.some(member => equal(member, value)) ?? false
  }

  /** Says whether the value was new. */
  add(value: Value): boolean {
    const key = fingerprint(value)
    const bucket = this.buckets.get(key) ?? []
    if (bucket.some(member => equal(member, value))) return false
    this.buckets.set(key, [...bucket, value])
    return true
  }
}

export function memberOf(items: Value[]): (value: Value) => boolean {
  const set = new ValueSet()
  for (const item of items) set.add(item)
  return value => set.has(value)
}

/** The first item for each key. */
export function distinct(items: Value[], keyOf = (item: Value): Value => item): Value[] {
  const seen = new ValueSet()
  return items.filter(item => seen.add(keyOf(item)))
}
