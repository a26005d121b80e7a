import { InputError } from '../values/input-error.js'
import { charactersOf, isNarrow } from '../values/pieces.js'
import {
  Float,
  Opaque,
  Undefined,
  fromKey,
  isDict,
  isInteger,
  typeName,
  type Dict,
  type Value,
} from '../values/value.js'

/** The error for a value of the wrong type; if the value is undefined, that is the error. */
export function wrongType(value: Value, wanted: string): never {
  if (value instanceof Undefined) value.raise()
  throw new InputError(`expected ${wanted}, but got ${typeName(value)}.`)
}

export function truthy(value: Value): boolean {
  if (value === null || typeof value !== 'object') return Boolean(value)
  if (value instanceof Undefined) value.raise()
  if (value instanceof Float) return value.value !== 0
  if (value instanceof Opaque) return !value.isEmpty
  return Array.isArray(value) ? value.length > 0 : isDict(value) ? value.size > 0 : true
}

/** For a filter that fails on an undefined member even where it would only pass it on. */
export const present = (value: Value): Value => (value instanceof Undefined ? value.raise() : value)

export const isNumber = (value: Value): value is number | bigint | boolean | Float =>
  isInteger(value) || typeof value === 'boolean' || value instanceof Float

export function asNumber(value: Value): number {
  return value instanceof Float ? value.value : isNumber(value) ? Number(value) : wrongType(value, 'a number')
}

export const asInteger = (value: Value): number =>
  isInteger(value) || typeof value === 'boolean' ? Number(value) : wrongType(value, 'an integer')

export const asString = (value: Value): string => (typeof value === 'string' ? value : wrongType(value, 'text'))
export const asDict = (value: Value): Dict => (isDict(value) ? value : wrongType(value, 'a dictionary'))
export const asList = (value: Value): Value[] => (Array.isArray(value) ? value : wrongType(value, 'a list'))

/** What a `for` would go through: a list's items, a text's characters, a dictionary's keys. Do not alter it. */
export function iterate(value: Value): Value[] {
  if (Array.isArray(value)) return value
  if (typeof value === 'string') return charactersOf(value)
  return isDict(value) ? Array.from(value.keys(), fromKey) : wrongType(value, 'a list, a dictionary or text')
}

export function lengthOf(value: Value): number {
  if (typeof value === 'string' && isNarrow(value)) return value.length
  return isDict(value) ? value.size : iterate(value).length
}

/** The entry of a table that an argument names. */
export function choose<T>(table: ReadonlyMap<string, T>, name: Value, argument: string): T {
  const chosen = typeof name === 'string' ? table.get(name) : undefined
  if (chosen === undefined) throw new InputError(`${argument} must be one of ${[...table.keys()].join(', ')}.`)
  return chosen
}
