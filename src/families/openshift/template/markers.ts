import { randomUUID } from 'node:crypto'
import escapeRegExp from 'lodash/escapeRegExp.js'
import { stringifyJson, type Json } from '../../../values/json.js'
import type { Parameter } from './template.js'

/*
 * To find where a parameter lands, the template is rendered with a marker in place of its value. The live object's
 * text at that same place then holds the value of the earlier run.
 */
export const DELIMITER = randomUUID()
export const markerFor = ({ name }: Parameter): string => `${DELIMITER}${name}${DELIMITER}`

/** The names of the parameters whose markers are in a value. */
export const markedIn = (value: Json | undefined): string[] =>
  stringifyJson(value)
    .split(DELIMITER)
    .filter((_, n) => n % 2 === 1)

/** A text of the marked rendering, beside the live text at the same place. */
export interface Occurrence {
  marked: string
  live: string
}

interface Reading {
  value: string | undefined
  /** A piece of `value` that has the generated form: the rest may be text that the template has dropped since. */
  part?: string
}

/** What one live text says of a parameter's value. `patterns` has the form of each generated parameter. */
export function readOccurrence(occurrence: Occurrence, name: string, patterns: Map<string, string>): Reading {
  const exact = matchWhole(occurrence, name, marker => patterns.get(marker) ?? '.*?')
  if (exact !== undefined) return { value: exact }

  // A value that was given or edited since need not have the generated form.
  const [before, after] = neighbours(occurrence.marked, name)
  const loose =
    before || after || markedIn(occurrence.marked).length > 1 ? matchLoosely(occurrence, name) : occurrence.live
  const near = matchNearby(occurrence, name, patterns)
  if (loose === undefined) return { value: near }
  if (near === undefined || near === loose || !loose.includes(near)) return { value: loose }
  // No value holds the very delimiter that ends it.
  return before && /^[^\r\n]/.test(after) ? { value: near } : { value: loose, part: near }
}

/** The text is as it was: all of it but the markers must match. */
function matchWhole(
  { marked, live }: Occurrence,
  name: string,
  patternOf: (marker: string) => string,
): string | undefined {
  const pieces = marked.split(DELIMITER)
  const source = pieces.map((piece, n) => (n % 2 ? `(${patternOf(piece)})` : escapeRegExp(piece))).join('')
  return new RegExp(`^${source}$`).exec(live)?.[(pieces.findIndex((piece, n) => n % 2 && piece === name) + 1) / 2]
}

/** More markers than this in one text would make a failing match slow. */
const MAX_LOOSE_MARKERS = 4

/** A value of any form, where the whole text is as it was, or else the one line that holds it. */
function matchLoosely({ marked, live }: Occurrence, name: string): string | undefined {
  const match = (part: Occurrence): string | undefined => {
    const apart = !part.marked.includes(DELIMITER + DELIMITER) && markedIn(part.marked).length <= MAX_LOOSE_MARKERS
    return apart ? matchWhole(part, name, () => '.*?') : undefined
  }
  const whole = match({ marked, live })
  const line = marked.split('\n').find(each => markedIn(each).includes(name)) ?? ''
  if (whole !== undefined || !line.split(DELIMITER)[0]?.trim()) return whole
  const values = new Set(live.split('\n').flatMap(each => match({ marked: line, live: each }) ?? []))
  return values.size === 1 ? [...values][0] : undefined
}

function neighbours(marked: string, name: string): [before: string, after: string] {
  const pieces = marked.split(DELIMITER)
  const at = pieces.findIndex((piece, n) => n % 2 && piece === name)
  return [pieces[at - 1] ?? '', pieces[at + 1] ?? '']
}

const CONTEXT_LENGTHS = [40, 12, 4, 1]

/** The text around has changed: look for the one value of the right form between the same near neighbours. */
function matchNearby({ marked, live }: Occurrence, name: string, patterns: Map<string, string>): string | undefined {
  const [before, after] = neighbours(marked, name)
  for (const length of CONTEXT_LENGTHS) {
    const [left, right] = [before.slice(-length), after.slice(0, length).split('\n')[0] ?? '']
    const opening = left ? escapeRegExp(left) : '(?<!\\w)'
    const closing = right ? escapeRegExp(right) : '(?!\\w)'
    const found = live.matchAll(new RegExp(`(?<=${opening})(?:${patterns.get(name) ?? '\\S+'})(?=${closing})`, 'g'))
    const values = new Set(Array.from(found, ([value]) => value))
    if (values.size) return values.size === 1 ? [...values][0] : undefined
  }
  return undefined
}
