import { DateTime } from '../../values/datetime.js'
import { Tuple, isDict, type Value } from '../../values/value.js'
import type { Library } from '../callable.js'
import { isNumber } from '../convert.js'
import { Callable } from '../engine.js'
import { DATETIME_METHODS } from './datetime.js'
import { DICT_METHODS } from './dict.js'
import { LIST_METHODS, TUPLE_METHODS } from './list.js'
import { NUMBER_METHODS } from './number.js'
import { STRING_METHODS } from './string.js'

function tableFor(object: Value): Library | undefined {
  if (isDict(object)) return DICT_METHODS
  if (typeof object === 'string') return STRING_METHODS
  if (isNumber(object)) return NUMBER_METHODS
  if (object instanceof DateTime) return DATETIME_METHODS
  if (object instanceof Tuple) return TUPLE_METHODS
  return Array.isArray(object) ? LIST_METHODS : undefined
}

/** One of Python's methods, bound to its object. Each takes the object as its first argument. */
export function methodOf(object: Value, name: string): Value | undefined {
  const table = tableFor(object)
  const method = table && Object.hasOwn(table, name) ? table[name] : undefined
  return (
    method &&
    new Callable(call => method.call({ ...call, args: [object, ...call.args] }), method.takesUndefined, method.depth)
  )
}
