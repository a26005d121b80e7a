import type { Value } from '../../values/value.js'
import { builtin, type Library } from '../callable.js'
import { iterate } from '../convert.js'
import { contains, equal, order } from '../python/compare.js'
import { memberOf } from '../python/value-set.js'

function named(names: string, holds: (a: Value, b: Value) => boolean): Library {
  return Object.fromEntries(names.split(' ').map(name => [name, builtin('value, other', holds)]))
}

const isSubset = (a: Value, b: Value): boolean => iterate(a).every(memberOf(iterate(b)))

export const COMPARISON_TESTS: Library = {
  ...named('== eq equalto', equal),
  ...named('!= ne', (a, b) => !equal(a, b)),
  ...named('< lt lessthan', (a, b) => order(a, b) < 0),
  ...named('<= le', (a, b) => order(a, b) <= 0),
  ...named('> gt greaterthan', (a, b) => order(a, b) > 0),
  ...named('>= ge', (a, b) => order(a, b) >= 0),
  ...named('sameas', (a, b) => a === b),
  ...named('in', (a, b) => contains(b, a)),
  ...named('subset issubset', isSubset),
  ...named('superset issuperset', (a, b) => isSubset(b, a)),
  ...named('contains', contains),
}
