import { createScanner } from 'jsonc-parser'
import { InputError } from '../values/input-error.js'
import { readJsonValue } from '../values/json-reader.js'
import type { Value } from '../values/value.js'

/** JSON objects one after another, as `jq` prints them. Undefined for any other text, a lone object included. */
export function readJsonStream(text: string, file: string): Value[] | undefined {
  if (!/^\s*\{\s*["}]/.test(text)) return undefined
  const ends = endsOfValues(text)
  const { value: first } = ends.next()
  if (!first || !/^\s*\{/.test(text.slice(first)) || !isJson(text.slice(0, first))) return undefined
  const cuts = [0, first, ...ends]
  return cuts.flatMap((start, index) => {
    const part = text.slice(start, cuts[index + 1])
    try {
      return part.trim() ? [readJsonValue(part, file)] : []
    } catch (error) {
      if (error instanceof InputError) error.location = { file, text, offset: start + (error.location?.offset ?? 0) }
      throw error
    }
  })
}

/** The offset after each brace that closes an outermost object. */
function* endsOfValues(text: string): Generator<number, undefined> {
  const scanner = createScanner(text, true)
  for (let depth = 0; scanner.getPosition() < text.length;) {
    scanner.scan()
    const mark = text[scanner.getTokenOffset()]
    if (mark === '{') depth++
    else if (mark === '}' && --depth === 0) yield scanner.getPosition()
  }
}

/** YAML in braces can look like JSON at its start. */
export function isJson(text: string): boolean {
  try {
    return /^\s*[[{]/.test(text) && JSON.parse(text) !== undefined
  } catch {
    return false
  }
}
