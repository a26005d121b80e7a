import { Float, isDict, isInteger, type Value } from '../../values/value.js'
import { Callable, builtin, takingUndefined, type Library } from '../callable.js'
import { isNumber } from '../convert.js'
import { isMissing } from '../filters/logic.js'

const test = (holds: (value: Value) => boolean): Callable => builtin('value', holds)
const isIterable = test(value => typeof value === 'string' || Array.isArray(value) || isDict(value))

export const TYPE_TESTS: Library = {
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
