import { isDict, type Value } from '../../values/value.js'
import { builtin, needing, type Library } from '../callable.js'
import { iterate } from '../convert.js'
import type { Callable } from '../engine.js'
import { contains, equal, order } from '../python/compare.js'
import { memberOf } from '../python/value-set.js'

function named(names: string, holds: (a: Value, b: Value) => boolean): Library {
  return Object.fromEntries(names.split(' ').map(name => [name, builtin('value, other', holds)]))
}

/** Whether the argument at `place` holds the other. Of a mapping, only the keys are looked at. */
function membership(place: 0 | 1): Callable {
  const test = builtin('value, other', (a, b) => (place ? contains(b, a) : contains(a, b)))
  return needing(test, async ({ args, engine }) =>
    isDict(args[place]) && typeof args[1 - place] === 'string' ? args : iterate(await engine.deep(args)),
  )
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
  in: membership(1),
  ...named('subset issubset', isSubset),
  ...named('superset issuperset', (a, b) => isSubset(b, a)),
  contains: membership(0),
}
