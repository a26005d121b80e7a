import { toText } from '../../values/text.js'
import { Undefined, type Value } from '../../values/value.js'
import { getPath } from '../access.js'
import { builtin, type Library } from '../callable.js'
import { order } from '../compare.js'
import { iterate, lengthOf, truthy } from '../convert.js'

/** What to order or group an item by, given a filter's `attribute` and `case_sensitive`. */
export function sortKey(attribute: Value, caseSensitive: Value): (item: Value) => Value {
  const fold = (value: Value): Value =>
    typeof value === 'string' && !truthy(caseSensitive) ? value.toLowerCase() : value
  if (attribute === null) return fold
  const paths = typeof attribute === 'string' ? attribute.split(',') : [attribute]
  return item => paths.map(path => fold(getPath(item, path)))
}

const end = (index: number): Library[string] =>
  builtin('seq', value => {
    const item = iterate(value).at(index)
    return item === undefined ? new Undefined(`No ${index ? 'last' : 'first'} item, sequence was empty.`) : item
  })

export const LIST_FILTERS: Library = {
  list: builtin('value', value => [...iterate(value)]),
  length: builtin('value', lengthOf),
  count: builtin('value', lengthOf),
  first: end(0),
  last: end(-1),
  join: builtin('value, d=, attribute=', (value, separator = '', attribute = null) =>
    iterate(value)
      .map(item => toText(attribute === null ? item : getPath(item, attribute)))
      .join(toText(separator)),
  ),
  sort: builtin(
    'value, reverse=, case_sensitive=, attribute=',
    (value, reverse = false, caseSensitive = false, attribute = null) => {
      const keyOf = sortKey(attribute, caseSensitive)
      const keyed = iterate(value).map(item => ({ item, key: keyOf(item) }))
      return keyed.sort((a, b) => order(a.key, b.key) * (truthy(reverse) ? -1 : 1)).map(({ item }) => item)
    },
  ),
}
