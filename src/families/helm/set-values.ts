import { createScanner } from 'jsonc-parser'
import { InputError } from '../../values/input-error.js'
import type { Path } from '../../values/json-edit.js'
import { dig, isObject, objectAt, parseJson, type Json, type JsonObject } from '../../values/json.js'

/** Helm applies its flags in this order, however they are written. */
export const SET_TYPES = ['json', 'raw', 'string', 'file', 'literal'] as const
export type SetType = (typeof SET_TYPES)[number]

export interface Assignment {
  path: Path
  value: Json
}

const LARGEST_INDEX = 65_536
const LONGEST_PATH = 64

/**
 * Reads the syntax of helm's --set flags, which would put values in argv. `convert` makes a value of each piece of
 * text. No message quotes the text: it may be a password.
 */
export function parseAssignments(text: string, type: SetType, convert: (text: string) => Json): Assignment[] {
  let rest = text
  const take = (pattern: RegExp): string | undefined => {
    const found = pattern.exec(rest)?.[0]
    rest = rest.slice(found?.length ?? 0)
    return found
  }
  const until = (stops: string): string =>
    take(new RegExp(String.raw`^(?:[^\\${stops}]|\\[^]?)*`))?.replace(/\\([^]?)/g, '$1') ?? ''

  const readPath = (): Path => {
    const path: Path = []
    do {
      path.push(type === 'literal' ? (take(/^[^=[.]*/) ?? '') : until('=[,.'))
      for (let index; (index = take(/^\[\+?\d+\]/));) path.push(Number(index.slice(1, -1)))
    } while (take(/^\./))
    if (!take(/^=/) || path.includes('')) throw new InputError('expected key=value. Write \\, for a comma in a value.')
    if (path.length > LONGEST_PATH || path.some(key => typeof key === 'number' && key > LARGEST_INDEX))
      throw new InputError(`a key may have ${LONGEST_PATH} parts, and an index may be ${LARGEST_INDEX} at most.`)
    return path
  }
  const readJson = (): Json => {
    const json = rest.slice(0, endOfJson(rest))
    rest = rest.slice(json.length)
    try {
      return json.trim() ? parseJson(json) : null
    } catch {
      throw new InputError('the value is not JSON.')
    }
  }
  const readValue = (): Json => {
    if (type === 'literal') return take(/^[^]*/) ?? ''
    if (type === 'json') return readJson()
    if (!take(/^\{/)) return convert(until(','))
    const items: Json[] = []
    do items.push(convert(until(',}')))
    while (take(/^,/))
    if (!take(/^\}/)) throw new InputError("a list must end with '}'.")
    return items
  }

  if (type === 'json' && /^\s*\{/.test(text)) return [{ path: [], value: readJson() }]
  const assignments: Assignment[] = []
  for (; rest; take(/^,/)) assignments.push({ path: readPath(), value: readValue() })
  return assignments
}

/** Where the first comma outside all brackets and strings is. */
function endOfJson(text: string): number {
  const scanner = createScanner(text, true)
  for (let depth = 0; scanner.getPosition() < text.length;) {
    scanner.scan()
    const first = text.charAt(scanner.getTokenOffset())
    if (first === ',' && depth === 0) return scanner.getTokenOffset()
    depth += Number(/[[{]/.test(first)) - Number(/[\]}]/.test(first))
  }
  return text.length
}

/** What plain --set makes of text. */
export function typedValue(text: string): Json {
  if (/^(true|false|null)$/i.test(text)) return parseJson(text.toLowerCase())
  const isInteger = /^(0|[-+]\d+|[1-9]\d*)$/.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text)
  return isInteger ? parseJson(String(BigInt(text))) : text
}

export function assign(values: JsonObject, { path, value }: Assignment): JsonObject {
  const set = (parent: Json | undefined, [key, ...deeper]: Path): Json => {
    if (key === undefined) return value
    const child = set(dig(parent, key), deeper)
    if (typeof key === 'string') return { ...objectAt(parent), [key]: child }
    const list = Array.isArray(parent) ? parent : []
    return Array.from({ length: Math.max(list.length, key + 1) }, (_, at) => (at === key ? child : (list[at] ?? null)))
  }
  return path.length ? objectAt(set(values, path)) : mergeValues(values, objectAt(value))
}

/** As helm merges values files: mappings key by key, all else whole. A null stays, to remove the chart's default. */
export function mergeValues(base: JsonObject, over: JsonObject): JsonObject {
  const merged = Object.entries(over).map(([key, value]) => {
    const old = dig(base, key)
    return [key, isObject(old) && isObject(value) ? mergeValues(old, value) : value] as const
  })
  return { ...base, ...Object.fromEntries(merged) }
}
