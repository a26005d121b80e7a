import { readJsonValue } from './json-reader.js'
import { fromJson, parseJson, type Json } from './json.js'
import type { Value } from './value.js'

/** Gives `fallback` for text that is not JSON. */
export function tryParseJson<Fallback>(text: string, fallback: Fallback): Json | Fallback {
  try {
    return parseJson(text)
  } catch {
    return fallback
  }
}

/** The same in the value model, where even a lone 2.0 is a float. Undefined for text that is not JSON. */
export function tryParseJsonValue(text: string): Value | undefined {
  const json = tryParseJson(text, undefined)
  if (json === undefined) return undefined
  return typeof json === 'number' ? readJsonValue(text, 'JSON') : fromJson(json)
}
