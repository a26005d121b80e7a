import { InputError } from '../../values/input-error.js'
import { writeJsonValue } from '../../values/json-writer.js'
import { charactersOf } from '../../values/pieces.js'
import { suggest } from '../../values/suggest.js'
import { Float, Undefined, integer, isDict, isInteger, typeName, type Value } from '../../values/value.js'
import { asDict, asNumber, asString, isNumber, iterate, lengthOf } from '../convert.js'
import { calculate } from '../python/arithmetic.js'
import { contains, extreme, sortedBy } from '../python/compare.js'
import { absolute, readFloat, readInteger } from '../python/number-reading.js'

export type Query = (item: Value) => Value
/** An `&expression` argument arrives as a Query. */
export type Argument = Value | Query

export function queryType(value: Argument): string {
  if (typeof value === 'function') return 'expref'
  if (value instanceof Undefined) value.raise()
  if (value === null) return 'null'
  if (typeof value === 'string' || typeof value === 'boolean') return typeof value
  if (isNumber(value)) return 'number'
  return Array.isArray(value) ? 'array' : isDict(value) ? 'object' : typeName(value)
}

const total = (list: Value[]): Value => list.reduce((sum, item) => calculate('+', sum, item), 0)
const whole = (round: (value: number) => number) => (value: Value) =>
  isInteger(value) ? value : integer(BigInt(round(asNumber(value))))

const reverse = (value: Value[] | string): Value =>
  Array.isArray(value) ? value.toReversed() : charactersOf(value).reverse().join('')
const stringify = (value: Value): string =>
  typeof value === 'string' ? value : writeJsonValue(value, { separators: [',', ':'], asciiOnly: true })

function toNumber(value: Value): Value {
  if (typeof value !== 'string') return queryType(value) === 'number' ? value : null
  const float = readFloat(value)
  return readInteger(value, 10) ?? (float === undefined ? null : new Float(float))
}

const comparable = (keyOf: Query) => (item: Value) => {
  const key = keyOf(item)
  if (fits(key, 'number') || fits(key, 'string')) return key
  throw new InputError(`items can be ordered by numbers or strings, but not by ${queryType(key)}.`)
}

/** Each with its parameters' types. `[t]` is an array of t, and `...` lets the last one repeat. */
const FUNCTIONS = new Map<string, [signature: string, run: (...args: never[]) => Value]>([
  ['abs', ['number', absolute]],
  ['avg', ['[number]', (list: Value[]) => (list.length ? calculate('/', total(list), list.length) : null)]],
  ['ceil', ['number', whole(Math.ceil)]],
  ['contains', ['array|string any', contains]],
  ['ends_with', ['string string', (text: string, suffix: string) => text.endsWith(suffix)]],
  ['floor', ['number', whole(Math.floor)]],
  ['join', ['string [string]', (glue: string, list: Value[]) => list.map(asString).join(glue)]],
  ['keys', ['object', iterate]],
  ['length', ['string|array|object', lengthOf]],
  ['map', ['expref array', (each: Query, list: Value[]) => list.map(item => each(item))]],
  ['max', ['[number]|[string]', (list: Value[]) => extreme(list, 1) ?? null]],
  ['max_by', ['array expref', (list: Value[], key: Query) => extreme(list, 1, comparable(key)) ?? null]],
  ['merge', ['object ...', (...dicts: Value[]) => new Map(dicts.flatMap(dict => [...asDict(dict)]))]],
  ['min', ['[number]|[string]', (list: Value[]) => extreme(list, -1) ?? null]],
  ['min_by', ['array expref', (list: Value[], key: Query) => extreme(list, -1, comparable(key)) ?? null]],
  ['not_null', ['any ...', (...values: Value[]) => values.find(value => value !== null) ?? null]],
  ['reverse', ['array|string', reverse]],
  ['sort', ['[number]|[string]', (list: Value[]) => sortedBy(list)]],
  ['sort_by', ['array expref', (list: Value[], key: Query) => sortedBy(list, comparable(key))]],
  ['starts_with', ['string string', (text: string, prefix: string) => text.startsWith(prefix)]],
  ['sum', ['[number]', total]],
  ['to_array', ['any', (value: Value) => (Array.isArray(value) ? value : [value])]],
  ['to_number', ['any', toNumber]],
  ['to_string', ['any', stringify]],
  ['type', ['any', queryType]],
  ['values', ['object', (dict: Value) => [...asDict(dict).values()]]],
])

function fits(value: Argument, type: string): boolean {
  if (type === 'any') return typeof value !== 'function'
  if (!type.startsWith('[')) return queryType(value) === type
  return Array.isArray(value) && value.every(item => fits(item, type.slice(1, -1)))
}

export function callFunction(name: string, args: Argument[]): Value {
  const [signature, run] = FUNCTIONS.get(name) ?? []
  if (!signature || !run) throw new InputError(`JMESPath has no function ${name}().${suggest(name, FUNCTIONS.keys())}`)
  const types = signature.replace(' ...', '').split(' ')
  if (args.length < types.length || (args.length > types.length && !signature.endsWith('...')))
    throw new InputError(`${name}() takes ${types.length} argument(s), but got ${args.length}.`)
  for (const [n, value] of args.entries()) {
    const allowed = (types[n] ?? types[0] ?? '').split('|')
    if (!allowed.some(type => fits(value, type)))
      throw new InputError(`${name}() expected ${allowed.join(' or ')}, but got ${queryType(value)}.`)
  }
  return run(...(args as never[]))
}
