import { InputError } from '../../../values/input-error.js'
import { checkSize } from '../../../values/limits.js'
import { toText } from '../../../values/text.js'
import { Float, Undefined, type Value } from '../../../values/value.js'
import { Group, getPath } from '../../access.js'
import { builtin, shallow, type Library } from '../../callable.js'
import { asInteger, asNumber, isNumber, iterate, lengthOf, present, truthy } from '../../convert.js'
import type { Callable } from '../../engine.js'
import { joinTexts, reversed } from '../../methods/string.js'
import { calculate } from '../../python/arithmetic.js'
import { Bytes } from '../../python/bytes.js'
import { equal, extreme, sortedBy } from '../../python/compare.js'

/** What to order or group an item by, given a filter's `attribute` and `case_sensitive`. */
export function memberKey(attribute: Value, caseSensitive: Value, fallback: Value = null): (item: Value) => Value {
  return item => {
    const found = attribute === null ? item : getPath(item, attribute)
    const key = found instanceof Undefined && fallback !== null ? fallback : found
    return typeof key === 'string' && !truthy(caseSensitive) ? key.toLowerCase() : key
  }
}

export function flatten(list: Value, levels: number, skipNulls: boolean): Value[] {
  const flat: Value[] = []
  const add = (items: Value[], depth: number): void => {
    for (const item of items.map(present)) {
      if (Array.isArray(item) && depth >= 1) add(item, depth - 1)
      else if (!skipNulls || (item !== null && item !== 'None' && item !== 'null')) checkSize(flat.push(item), 'items')
    }
  }
  add(iterate(list), levels)
  return flat
}

const orUndefined = (item: Value | undefined, which: string): Value =>
  item === undefined ? new Undefined(`No ${which} item, sequence was empty.`) : item

const furthest = (direction: 1 | -1): Callable =>
  builtin('value, case_sensitive=, attribute=', (value, caseSensitive = false, attribute = null) =>
    orUndefined(extreme(iterate(value), direction, memberKey(attribute, caseSensitive)), 'aggregated'),
  )

/** Python carries the rounding error along when it adds floats, so that ten times 0.1 is 1.0. */
function sum(items: Value[], start: Value): Value {
  if (typeof start === 'string') throw new InputError("text cannot be summed. Use '| join'.")
  let [total, error]: [Value, number] = [start, 0]
  for (const item of items) {
    const next = calculate('+', total, item)
    if (next instanceof Float && isNumber(total)) {
      const [a, b] = [asNumber(total), asNumber(item)]
      error += Math.abs(a) >= Math.abs(b) ? a - next.value + b : b - next.value + a
    }
    total = next
  }
  return total instanceof Float && Number.isFinite(error) ? new Float(total.value + error) : total
}

function groupBy(items: Value[], attribute: Value, fallback: Value, caseSensitive: Value): Value[] {
  const [keyOf, nameOf] = [memberKey(attribute, caseSensitive, fallback), memberKey(attribute, true, fallback)]
  const groups: [Value, ...Value[]][] = []
  for (const item of sortedBy(items, keyOf)) {
    const last = groups.at(-1)
    if (last && equal(keyOf(last[0]), keyOf(item))) last.push(item)
    else groups.push([item])
  }
  return groups.map(members => Group.from([nameOf(members[0]), members]))
}

function positive(count: Value): number {
  if (asInteger(count) < 1) throw new InputError('the count must be above zero.')
  checkSize(asInteger(count), 'items')
  return asInteger(count)
}

const length = shallow(builtin('value', value => (value instanceof Bytes ? value.content.length : lengthOf(value))))

export const LIST_FILTERS: Library = {
  list: shallow(builtin('value', value => [...iterate(value)])),
  length,
  count: length,
  first: shallow(builtin('seq', value => orUndefined(iterate(value)[0], 'first'))),
  last: shallow(builtin('seq', value => orUndefined(iterate(value).at(-1), 'last'))),
  max: furthest(1),
  min: furthest(-1),
  reverse: shallow(
    builtin('value', value => (typeof value === 'string' ? reversed(value) : iterate(value).toReversed())),
  ),
  join: builtin('value, d=, attribute=', (value, separator = '', attribute = null) =>
    joinTexts(iterate(value).map(memberKey(attribute, true)).map(toText), toText(separator)),
  ),
  sum: builtin('iterable, attribute=, start=', (value, attribute = null, start = 0) =>
    sum(iterate(value).map(memberKey(attribute, true)), start),
  ),
  sort: builtin(
    'value, reverse=, case_sensitive=, attribute=',
    (value, reverse = false, caseSensitive = false, attribute = null) => {
      const paths = typeof attribute === 'string' ? attribute.split(',') : [attribute]
      const readers = paths.map(path => memberKey(path, caseSensitive))
      return sortedBy(iterate(value), item => readers.map(read => read(item)), truthy(reverse))
    },
  ),
  groupby: builtin(
    'value, attribute, default=, case_sensitive=',
    (value, attribute, fallback = null, caseSensitive = false) =>
      groupBy(iterate(value), attribute, fallback, caseSensitive),
  ),
  flatten: builtin('mylist, levels=, skip_nulls=', (value, levels = null, skipNulls = true) =>
    flatten(value, levels === null ? Infinity : asNumber(levels), truthy(skipNulls)),
  ),
  batch: builtin('value, linecount, fill_with=', (value, count, filler = null) => {
    const [items, size] = [iterate(value), positive(count)]
    return Array.from({ length: Math.ceil(items.length / size) }, (_, n) => {
      const batch = items.slice(n * size, (n + 1) * size)
      return filler === null ? batch : batch.concat(Array.from({ length: size - batch.length }, () => filler))
    })
  }),
  slice: builtin('value, slices, fill_with=', (value, count, filler = null) => {
    const [items, slices] = [iterate(value), positive(count)]
    const longer = items.length % slices
    const start = (n: number): number => n * Math.floor(items.length / slices) + Math.min(n, longer)
    return Array.from({ length: slices }, (_, n) => [
      ...items.slice(start(n), start(n + 1)),
      ...(filler !== null && n >= longer ? [filler] : []),
    ])
  }),
}
