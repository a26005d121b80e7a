import { InputError } from './input-error.js'
import { readJsonValue } from './json-reader.js'
import { floatText } from './text.js'
import { Computed, Float, Opaque, Template, Undefined, isDict, typeName, type Key, type Value } from './value.js'

/** What modules and the cluster exchange. Integers beyond 2^53 are bigints, so that no digit is lost. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject
export interface JsonObject {
  [key: string]: Json | undefined
}

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

/** Follows own keys only: `constructor` and `__proto__` are data like any other. */
export function dig(value: Json | undefined, ...path: (string | number)[]): Json | undefined {
  let here = value
  for (const key of path) {
    if (typeof here !== 'object' || here === null || !Object.hasOwn(here, key)) return undefined
    here = (here as JsonObject)[key]
  }
  return here
}

export function textAt(value: Json | undefined, ...path: (string | number)[]): string | undefined {
  const found = dig(value, ...path)
  return typeof found === 'string' ? found : undefined
}

export function numberAt(value: Json | undefined, ...path: (string | number)[]): number | undefined {
  const found = dig(value, ...path)
  return typeof found === 'number' ? found : undefined
}

export function objectAt(value: Json | undefined, ...path: (string | number)[]): JsonObject {
  const found = dig(value, ...path)
  return isObject(found) ? found : {}
}

export function listAt(value: Json | undefined, ...path: (string | number)[]): Json[] {
  const found = dig(value, ...path)
  return Array.isArray(found) ? found : []
}

export const objectsAt = (value: Json | undefined, ...path: (string | number)[]): JsonObject[] =>
  listAt(value, ...path).filter(isObject)

const LONG_INTEGER = /[:,[]\s*-?\d{16}|^\s*-?\d{16}/
/** A whole float such as 2.0, or a key that JavaScript would move to the front. */
const BLURRED = /[:,[]\s*-?\d+(?:\.0+|(?:\.\d+)?[eE][-+]?\d+)\s*[,\]}]|[{,]\s*"\d+"\s*:/

/** `fromJson` gives back the text's floats and its order of keys. */
export function parseJson(text: string): Json {
  if (LONG_INTEGER.test(text)) return toExactJson(readJsonValue(text, 'JSON'))
  const parsed = JSON.parse(text) as Json
  try {
    return BLURRED.test(text) ? toExactJson(readJsonValue(text, 'JSON')) : parsed
  } catch {
    // It is valid, and only too large for the exact reader.
    return parsed
  }
}

export function stringifyJson(value: Json | undefined): string {
  try {
    return JSON.stringify(value ?? null)
  } catch {
    // JSON.stringify refuses bigints, and they are too rare to search for first.
    return writeJson(value ?? null, Object.keys)
  }
}

/** The same text for equal values, whatever the order of their keys. */
export const canonicalJson = (value: Json | undefined): string =>
  writeJson(value ?? null, object => Object.keys(object).sort())

function writeJson(value: Json, order: (object: JsonObject) => string[]): string {
  if (typeof value === 'bigint') return String(value)
  if (Array.isArray(value)) return `[${value.map(item => writeJson(item, order)).join(',')}]`
  if (!isObject(value)) return JSON.stringify(value)
  const keys = order(value).filter(key => value[key] !== undefined)
  return `{${keys.map(key => `${JSON.stringify(key)}:${writeJson(value[key] ?? null, order)}`).join(',')}}`
}

export function toJson(value: Value): Json {
  if (value === null || typeof value !== 'object') return value
  if (Array.isArray(value)) return value.map(toJson)
  if (isDict(value)) return Object.fromEntries(Array.from(value, ([key, item]) => [jsonKey(key), toJson(item)]))
  if (value instanceof Float) return value.value
  if (value instanceof Template) return value.text
  if (value instanceof Undefined) return value.raise()
  const plain = value instanceof Opaque ? value.plain() : undefined
  if (plain === undefined) {
    throw new InputError(
      `A ${value instanceof Computed ? 'computed value' : typeName(value)} cannot be written as JSON.`,
    )
  }
  return toJson(plain)
}

export const jsonKey = (key: Key): string =>
  typeof key === 'number' && !Number.isInteger(key) ? floatText(key) : String(key)

export function fromJson(value: Json | undefined): Value {
  if (typeof value === 'number') return Number.isSafeInteger(value) ? value : new Float(value)
  if (typeof value !== 'object' || value === null) return value ?? null
  const shape = shapes.get(value)
  if (Array.isArray(value)) return value.map(shape ? (item, at) => memberFromJson(item, `${at}`, shape) : fromJson)
  const dict = new Map<Key, Value>()
  for (const key of keysOf(value, shape))
    if (value[key] !== undefined) dict.set(key, memberFromJson(value[key], key, shape))
  return dict
}

/** What a list or an object of JavaScript cannot hold: the order of keys such as "80", and which numbers are floats. */
interface Shape {
  keys: string[]
  floats: Set<string>
}

/** Kept beside the data, so that modules go on working with plain JSON. */
const shapes = new WeakMap<object, Shape>()

const keysOf = (object: JsonObject, shape: Shape | undefined): Iterable<string> =>
  shape
    ? new Set([...shape.keys.filter(key => Object.hasOwn(object, key)), ...Object.keys(object)])
    : Object.keys(object)

const memberFromJson = (member: Json | undefined, key: string, shape: Shape | undefined): Value =>
  typeof member === 'number' && shape?.floats.has(key) ? new Float(member) : fromJson(member)

/** As `toJson`, but `fromJson` restores the floats and the order of keys. */
export function toExactJson(value: Value): Json {
  if (!Array.isArray(value) && !isDict(value)) return toJson(value)
  const members = Array.from<[Key, Value], [string, Value]>(value.entries(), ([key, item]) => [jsonKey(key), item])
  const json = isDict(value)
    ? Object.fromEntries(members.map(([key, item]) => [key, toExactJson(item)]))
    : value.map(toExactJson)
  const keys = isDict(value) ? members.map(([key]) => key) : []
  const floats = new Set(members.filter(([, item]) => item instanceof Float).map(([key]) => key))
  if (floats.size || keys.some(key => /^\d+$/.test(key))) shapes.set(json, { keys, floats })
  return json
}

/** Declares these members to be floats, even when they are whole. */
export function withFloats(object: JsonObject, floats: string[]): JsonObject {
  shapes.set(object, { keys: [], floats: new Set(floats) })
  return object
}

/** `{...first, ...second}`, without the loss of their floats and their order of keys. */
export function mergeObjects(first: JsonObject, second: JsonObject): JsonObject {
  const merged = { ...first, ...second }
  const [a, b] = [shapes.get(first), shapes.get(second)]
  if (!a && !b) return merged
  const floats = [...(a?.floats ?? [])].filter(key => !Object.hasOwn(second, key))
  const keys = [...keysOf(first, a), ...keysOf(second, b)]
  shapes.set(merged, { keys, floats: new Set([...floats, ...(b?.floats ?? [])]) })
  return merged
}
