import { InputError } from '../../values/input-error.js'
import { toText } from '../../values/text.js'
import type { Value } from '../../values/value.js'
import { builtin, type Library } from '../callable.js'
import { choose, truthy } from '../convert.js'
import { order } from '../python/compare.js'
import { VERSION_SCHEMES } from './version-schemes.js'

/** The outcomes of a comparison that each operator accepts. */
const OPERATORS = new Map(
  Object.entries({
    '== = eq': [0],
    '!= <> ne': [-1, 1],
    '< lt': [-1],
    '<= le': [-1, 0],
    '> gt': [1],
    '>= ge': [0, 1],
  }).flatMap(([names, signs]) => names.split(' ').map(name => [name, signs] as const)),
)

function compare(read: (text: string) => Value[], a: string, b: string): number {
  const [first, second] = [read(a), read(b)]
  try {
    return Math.sign(order(first, second))
  } catch {
    throw new InputError(`'${a}' and '${b}' cannot be compared: one has a number where the other has letters.`)
  }
}

const version = builtin(
  'value, version, operator=, strict=, version_type=',
  (value, other, operator = 'eq', strict = null, type = null) => {
    if (strict !== null && type !== null) throw new InputError('give strict or version_type, not both.')
    if (!truthy(value) || !truthy(other)) throw new InputError('a version cannot be empty.')
    const read = choose(VERSION_SCHEMES, truthy(strict) ? 'strict' : type || 'loose', 'version_type')
    return choose(OPERATORS, operator, 'the operator').includes(compare(read, toText(value), toText(other)))
  },
)

export const VERSION_TESTS: Library = { version, version_compare: version }
