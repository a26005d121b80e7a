import { TimeDelta } from '../templating/python/time-delta.js'
import { DateTime } from '../values/datetime.js'
import { InputError, messageOf } from '../values/input-error.js'
import { floatText } from '../values/text.js'
import {
  Float,
  OMIT,
  Opaque,
  Tuple,
  Undefined,
  UndefinedError,
  fromKey,
  integer,
  isDict,
  toKey,
  tuple,
  typeName,
} from '../values/value.js'
import type { Value } from '../values/value.js'

/** A value sent to or from worker/values.py. A type that JSON would lose is sent as [tag, content]. */
export type Packed =
  | null
  | boolean
  | number
  | string
  | ['list' | 'tuple', Packed[]]
  | ['dict', [Packed, Packed][]]
  /** A mapping with members that fail when they are read. */
  | ['partial', [Packed, Packed][]]
  | ['undefined' | 'unusable', message: string]
  | ['timedelta', micros: number]
  | ['int' | 'float', string]
  | ['date' | 'datetime', [micros: number, offset: number | null]]
  | ['omit', null]
  /** Text that Ansible may evaluate. Any other is data. */
  | ['trusted', string]
  /** A `!vault` value, still encrypted. */
  | ['vault', string]
  /** A mapping whose members are fetched by this path. */
  | ['variables', string[]]

export function pack(value: Value, isTrusted?: (text: string) => boolean): Packed {
  const inner = (member: Value): Packed => pack(member, isTrusted)
  if (typeof value === 'string' && isTrusted?.(value)) return ['trusted', value]
  if (typeof value === 'bigint') return ['int', String(value)]
  if (value === null || typeof value !== 'object') return value
  if (value instanceof Float) return ['float', floatText(value.value)]
  if (Array.isArray(value)) return packedList(value.map(inner), value instanceof Tuple ? 'tuple' : 'list')
  if (isDict(value)) return packedDict(Array.from(value, ([key, item]) => [pack(fromKey(key)), inner(item)]))
  if (value instanceof TimeDelta) return ['timedelta', value.micros]
  if (value instanceof DateTime) return [value.typeName, [value.micros, value.offset ?? null]]
  if (value instanceof Undefined) return value.error ? packFailure(value.error) : ['undefined', value.message]
  if (value === OMIT) return ['omit', null]
  const plain = value instanceof Opaque ? value.plain() : undefined
  if (plain === undefined) throw new InputError(`A ${typeName(value)} cannot be given to a Python plugin.`)
  return pack(plain)
}

export const packFailure = (error: unknown): Packed =>
  error instanceof UndefinedError ? ['undefined', error.message] : ['unusable', messageOf(error)]

const isFailure = (packed: Packed): boolean =>
  Array.isArray(packed) && (packed[0] === 'undefined' || packed[0] === 'unusable')

export const packedDict = (members: [Packed, Packed][]): Packed => [
  members.some(([, member]) => isFailure(member)) ? 'partial' : 'dict',
  members,
]

/** A list fails as a whole. */
export const packedList = (items: Packed[], tag: 'list' | 'tuple' = 'list'): Packed =>
  items.find(isFailure) ?? [tag, items]

export function unpack(packed: Packed): Value {
  if (!Array.isArray(packed)) return packed
  switch (packed[0]) {
    case 'list':
      return packed[1].map(unpack)
    case 'tuple':
      return tuple(packed[1].map(unpack))
    case 'dict':
      return new Map(packed[1].map(([key, item]) => [toKey(unpack(key)), unpack(item)]))
    case 'int':
      return integer(BigInt(packed[1]))
    case 'float':
      return new Float(Number(packed[1].replace('inf', 'Infinity')))
    case 'date':
    case 'datetime':
      return new DateTime(packed[1][0], packed[1][1] ?? undefined, packed[0])
    case 'timedelta':
      return new TimeDelta(packed[1])
    case 'undefined':
      return new Undefined(packed[1])
    case 'omit':
      return OMIT
    default:
      throw new InputError('Python sent a value of an unknown type.')
  }
}
