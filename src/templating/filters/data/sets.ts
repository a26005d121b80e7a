import { InputError } from '../../../values/input-error.js'
import type { Value } from '../../../values/value.js'
import { builtin, type Library } from '../../callable.js'
import { iterate } from '../../convert.js'
import type { Callable } from '../../engine.js'
import { IntegerSet } from '../../python/integer-set.js'
import { distinct, memberOf } from '../../python/value-set.js'
import { memberKey } from './lists.js'

const areIntegers = (items: Value[]): items is number[] => items.every(item => typeof item === 'number')

/** Integers come in Python's order. Other items keep their own, where Python's changes from run to run. */
const operation = (
  inOrder: (a: Value[], b: Value[]) => Value[],
  onIntegers: (a: IntegerSet, b: IntegerSet) => IntegerSet,
): Callable =>
  builtin('a, b', (first, second) => {
    const [a, b] = [iterate(first), iterate(second)]
    if (areIntegers(a) && areIntegers(b)) return onIntegers(new IntegerSet(a), new IntegerSet(b)).items
    return distinct(inOrder(a, b))
  })

function without(items: Value[], unwanted: Value[]): Value[] {
  const isUnwanted = memberOf(unwanted)
  return items.filter(item => !isUnwanted(item))
}

const copy = (set: IntegerSet): IntegerSet => new IntegerSet().merge(set)

export const SET_FILTERS: Library = {
  unique: builtin('a, case_sensitive=, attribute=', (items, caseSensitive = null, attribute = null) => {
    // One list or dictionary among the items makes Ansible compare them all exactly.
    const isExact = attribute === null && iterate(items).some(item => item instanceof Map || Array.isArray(item))
    if (isExact && caseSensitive === false)
      throw new InputError('lists and mappings cannot be compared without regard to case. Give an attribute.')
    return distinct(iterate(items), memberKey(attribute, isExact || caseSensitive))
  }),
  union: operation(
    (a, b) => [...a, ...b],
    (a, b) => copy(a).merge(b),
  ),
  intersect: operation(
    (a, b) => a.filter(memberOf(b)),
    (a, b) => new IntegerSet((b.size > a.size ? a : b).items.filter(item => a.has(item) && b.has(item))),
  ),
  difference: operation(without, (a, b) => {
    if (a.size >> 2 <= b.size) return new IntegerSet(a.items.filter(item => !b.has(item)))
    const rest = copy(a)
    for (const item of b.items) rest.remove(item)
    return rest
  }),
  symmetric_difference: operation(
    (a, b) => [...without(a, b), ...without(b, a)],
    (a, b) => {
      const result = copy(b)
      for (const item of a.items) result[result.has(item) ? 'remove' : 'add'](item)
      return result
    },
  ),
}
