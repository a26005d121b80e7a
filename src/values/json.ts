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

export function parseJson(text: string): Json {
  return LONG_INTEGER.test(text) ? toJson(readJsonValue(text, 'JSON')) : (JSON.parse(text) as Json)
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

function writeJson(value: Json, keysOf: (object: JsonObject) => string[]): string {
  if (typeof value === 'bigint') return String(value)
  if (Array.isArray(value)) return `[${value.map(item => writeJson(item, keysOf)).join(',')}]`
  if (!isObject(value)) return JSON.stringify(value)
  const keys = keysOf(value).filter(key => value[key] !== undefined)
  return `{${keys.map(key => `${JSON.stringify(key)}:${writeJson(value[key] ?? null, keysOf)}`).join(',')}}`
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
  if (Array.isArray(value)) return value.map(fromJson)
  if (!isObject(value)) return value ?? null
  const dict = new Map<Key, Value>()
  for (const key of Object.keys(value)) if (value[key] !== undefined) dict.set(key, fromJson(value[key]))
  return dict
}
