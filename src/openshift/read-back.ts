import { randomUUID } from 'node:crypto'
import escapeRegExp from 'lodash/escapeRegExp.js'
import mapValues from 'lodash/mapValues.js'
import { isSecret } from '../kube/secret.js'
import { dig, isObject, objectAt, stringifyJson, textAt, type Json, type JsonObject } from '../values/json.js'
import { generatedPattern } from './generate.js'
import type { Parameter } from './template.js'

/*
 * To find where a parameter lands, the template is rendered with a marker in place of its value. The live object's
 * text at that same place then holds the value of the earlier run.
 */
const FENCE = randomUUID()
export const markerFor = ({ name }: Parameter): string => `${FENCE}${name}${FENCE}`

/** The names of the parameters whose markers are in a value. */
export const markedIn = (value: Json | undefined): string[] =>
  stringifyJson(value)
    .split(FENCE)
    .filter((_, n) => n % 2 === 1)

/** A text of the marked rendering, beside the live text at the same place. */
interface Sighting {
  marked: string
  live: string
}

export interface Recovered {
  values: Map<string, string>
  /** In use on the cluster, but in a text that has changed too much to tell which part is the value. */
  unreadable: string[]
}

export function readBack(
  parameters: Parameter[],
  pairs: { marked: JsonObject; live: JsonObject | undefined }[],
): Recovered {
  // Secrets first: where copies disagree, that is the one that someone rotated on purpose.
  const sightings = pairs
    .toSorted((a, b) => Number(isSecret(b.marked)) - Number(isSecret(a.marked)))
    .flatMap(({ marked, live }) => (live ? sightingsIn(marked, isSecret(live) ? withStringData(live) : live) : []))
  const patterns = new Map(
    parameters.filter(each => each.generate === 'expression').map(each => [each.name, generatedPattern(each)]),
  )

  const recovered: Recovered = { values: new Map(), unreadable: [] }
  for (const parameter of parameters) {
    const own = sightings.filter(({ marked }) => marked.includes(markerFor(parameter)))
    const found = [
      own.find(({ marked }) => marked === markerFor(parameter))?.live,
      ...own.map(sighting => matchWhole(sighting, parameter.name, patterns)),
      ...own.map(sighting => matchNearby(sighting, parameter.name, patterns)),
    ].find(value => value !== undefined)
    if (found !== undefined) recovered.values.set(parameter.name, found)
    else if (own.length) recovered.unreadable.push(parameter.name)
  }
  return recovered
}

const withStringData = (secret: JsonObject): JsonObject => ({
  ...secret,
  stringData: mapValues(objectAt(secret, 'data'), value => Buffer.from(textAt(value) ?? '', 'base64').toString()),
})

function sightingsIn(marked: Json | undefined, live: Json | undefined): Sighting[] {
  if (live === undefined || live === null) return []
  if (typeof marked === 'string') {
    return marked.includes(FENCE) ? [{ marked, live: typeof live === 'string' ? live : stringifyJson(live) }] : []
  }
  if (Array.isArray(marked)) {
    return Array.isArray(live) ? marked.flatMap((item, n) => sightingsIn(item, counterpart(marked, n, live))) : []
  }
  if (!isObject(marked) || !isObject(live)) return []
  return Object.entries(marked).flatMap(([key, item]) => {
    if (!key.includes(FENCE)) return sightingsIn(item, dig(live, key))
    const others = Object.keys(live).filter(other => !Object.hasOwn(marked, other))
    return others.map(other => ({ marked: key, live: other }))
  })
}

/** Others reorder lists and add to them, so an item is known by its name or type where it has one. */
function counterpart(items: Json[], position: number, live: Json[]): Json | undefined {
  const item = items[position]
  const key = ['name', 'type'].find(each => textAt(item, each)?.includes(FENCE) === false)
  if (!key) return isObject(item) ? live[position] : scalarCounterpart(items, position, live)
  const isAlike = (other: Json): boolean => textAt(other, key) === textAt(item, key)
  return live.filter(isAlike)[items.slice(0, position).filter(isAlike).length]
}

/** In a command line, a value is known by its own prefix, or by the flag before it. */
function scalarCounterpart(items: Json[], position: number, live: Json[]): Json | undefined {
  const [prefix = ''] = (textAt(items, position) ?? '').split(FENCE)
  const prefixed = prefix ? live.filter(other => textAt(other)?.startsWith(prefix)) : []
  if (prefixed.length === 1) return prefixed[0]
  const flag = textAt(items, position - 1)
  if (flag?.startsWith('-') && !flag.includes(FENCE))
    return live.includes(flag) ? live[live.indexOf(flag) + 1] : undefined
  return live[position]
}

/** The text is as it was: all of it but the markers must match. */
function matchWhole({ marked, live }: Sighting, name: string, patterns: Map<string, string>): string | undefined {
  const pieces = marked.split(FENCE)
  const capture = (patternOf: (marker: string) => string): string | undefined => {
    const source = pieces.map((piece, n) => (n % 2 ? `(${patternOf(piece)})` : escapeRegExp(piece))).join('')
    return new RegExp(`^${source}$`).exec(live)?.[(pieces.findIndex((piece, n) => n % 2 && piece === name) + 1) / 2]
  }
  // A value that was given or edited since need not fit its pattern; it is clear only where no marker touches another.
  const apart = pieces.length <= 9 && pieces.slice(1, -1).every(Boolean)
  return capture(marker => patterns.get(marker) ?? '.*?') ?? (apart ? capture(() => '\\S*?') : undefined)
}

const CONTEXT_LENGTHS = [40, 12, 4, 1]

/** The text around has changed: look for the one value of the right form between the same near neighbours. */
function matchNearby({ marked, live }: Sighting, name: string, patterns: Map<string, string>): string | undefined {
  const pieces = marked.split(FENCE)
  const at = pieces.findIndex((piece, n) => n % 2 && piece === name)
  const [before = '', after = ''] = [pieces[at - 1], pieces[at + 1]]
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
