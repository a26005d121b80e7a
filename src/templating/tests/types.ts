import { parseBoolean } from '../../values/text.js'
import { Float, isDict, isInteger, type Value } from '../../values/value.js'
import { builtin, shallow, takingUndefined, type Library } from '../callable.js'
import { isNumber, iterate, truthy } from '../convert.js'
import { Callable } from '../engine.js'
import { isMissing } from '../filters/logic.js'
import { calculate } from '../python/arithmetic.js'
import { equal } from '../python/compare.js'

const test = (holds: (value: Value) => boolean): Callable => shallow(builtin('value', holds))
const isIterable = test(value => typeof value === 'string' || Array.isArray(value) || isDict(value))

const isNan = test(value => value instanceof Float && Number.isNaN(value.value))
const leaves = (value: Value, divisor: Value, remainder: number): boolean =>
  equal(calculate('%', value, divisor), remainder)
const isTruthy = (value: Value, convert: Value = false): boolean =>
  (truthy(convert) ? parseBoolean(value) : undefined) ?? truthy(value)

export const TYPE_TESTS: Library = {
  nan: isNan,
  isnan: isNan,
  odd: test(value => leaves(value, 2, 1)),
  even: test(value => leaves(value, 2, 0)),
  divisibleby: builtin('value, num', (value, divisor) => leaves(value, divisor, 0)),
  truthy: shallow(builtin('value, convert_bool=', isTruthy)),
  falsy: shallow(builtin('value, convert_bool=', (value, convert) => !isTruthy(value, convert))),
  all: builtin('value', value => iterate(value).every(truthy)),
  any: builtin('value', value => iterate(value).some(truthy)),
  defined: takingUndefined(test(value => !isMissing(value))),
  undefined: takingUndefined(test(isMissing)),
  none: test(value => value === null),
  boolean: test(value => typeof value === 'boolean'),
  true: test(value => value === true),
  false: test(value => value === false),
  integer: test(isInteger),
  float: test(value => value instanceof Float),
  number: test(isNumber),
  string: test(value => typeof value === 'string'),
  mapping: test(isDict),
  iterable: isIterable,
  sequence: isIterable,
  callable: test(value => value instanceof Callable),
}
