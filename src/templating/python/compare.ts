import { DateTime } from '../../values/datetime.js'
import { InputError } from '../../values/input-error.js'
import { Float, Tuple, Undefined, isDict, toKey, typeName, type Value } from '../../values/value.js'
import { asString, isNumber, iterate } from '../convert.js'
import { LEGACY_HINT } from '../errors.js'
import { TimeDelta } from './time-delta.js'

/** A number to compare by, for the types that have one, with the family that it may be compared within. */
function magnitude(value: Value): [family: string, size: number | bigint] | undefined {
  if (isNumber(value))
    return ['number', value instanceof Float ? value.value : typeof value === 'boolean' ? Number(value) : value]
  if (value instanceof TimeDelta) return ['span', value.micros]
  return value instanceof DateTime
    ? [`time ${value.offset === undefined}`, value.micros - (value.offset ?? 0) * 60e6]
    : undefined
}

/** Python's `==`. */
export function equal(a: Value, b: Value): boolean {
  if (a instanceof Undefined) a.raise()
  if (b instanceof Undefined) b.raise()
  if (a === b) return true
  if (typeof a === 'string' || typeof b === 'string') return false
  if (Array.isArray(a) && Array.isArray(b)) {
    return (
      a instanceof Tuple === b instanceof Tuple &&
      a.length === b.length &&
      a.every((item, n) => equal(item, b[n] ?? null))
    )
  }
  if (isDict(a) && isDict(b))
    return a.size === b.size && [...a].every(([key, item]) => b.has(key) && equal(item, b.get(key) ?? null))
  const [x, y] = [magnitude(a), magnitude(b)]
  return x !== undefined && y !== undefined && x[0] === y[0] && order(a, b) === 0
}

/** Negative, zero or positive, as Python orders the two; NaN where neither comes first. */
export function order(a: Value, b: Value): number {
  if (typeof a === 'string' && typeof b === 'string') return orderTexts(a, b)
  if (Array.isArray(a) && Array.isArray(b)) {
    const differing = a.findIndex((item, n) => n < b.length && !equal(item, b[n] ?? null))
    return differing < 0 ? a.length - b.length : order(a[differing] ?? null, b[differing] ?? null)
  }
  const [x, y] = [magnitude(a), magnitude(b)]
  if (x && y && x[0] === y[0]) return x[1] < y[1] ? -1 : x[1] > y[1] ? 1 : x[1] >= y[1] ? 0 : NaN
  throw mismatch('compare', a, b)
}

/** By code point. JavaScript's own order differs for characters beyond U+FFFF. */
function orderTexts(a: string, b: string): number {
  let at = 0
  while (at < a.length && a.charCodeAt(at) === b.charCodeAt(at)) at++
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1)
}

/** Python's `in`. */
export function contains(container: Value, item: Value): boolean {
  if (typeof container === 'string') return container.includes(asString(item))
  return isDict(container) ? container.has(toKey(item)) : iterate(container).some(each => equal(each, item))
}

export function mismatch(verb: string, a: Value, b: Value): Error {
  for (const side of [a, b]) if (side instanceof Undefined) side.raise()
  const mixed = [a, b].some(side => typeof side === 'string') && [a, b].some(isNumber)
  const looksStructured = [a, b].some(side => typeof side === 'string' && /^[[{]/.test(side))
  const advice = mixed ? " Convert one with '| int' or '| string'." : ''
  const legacy =
    (mixed && verb === 'add') || looksStructured
      ? LEGACY_HINT.replace('allowed this', 'converted templated values')
      : ''
  return new InputError(`Cannot ${verb} ${typeName(a)} and ${typeName(b)}.${advice}${legacy}`)
}

type KeyOf = (item: Value) => Value

/** Python's `sorted`. */
export function sortedBy(items: Value[], keyOf: KeyOf = item => item, reverse = false): Value[] {
  const keyed = items.map(item => ({ item, key: keyOf(item) }))
  return keyed.sort((a, b) => (reverse ? order(b.key, a.key) : order(a.key, b.key))).map(({ item }) => item)
}

/** Python's `max` (1) or `min` (-1): the first of the furthest items. */
export function extreme(items: Value[], direction: 1 | -1, keyOf: KeyOf = item => item): Value | undefined {
  let best: { item: Value; key: Value } | undefined
  for (const item of items) {
    const key = keyOf(item)
    if (!best || order(key, best.key) * direction > 0) best = { item, key }
  }
  return best?.item
}
