import mapValues from 'lodash/mapValues.js'
import { isSecret } from '../../../kube/object/secret.js'
import { dig, isObject, objectAt, stringifyJson, textAt, type Json, type JsonObject } from '../../../values/json.js'
import { generatedPattern } from './generate.js'
import { DELIMITER, markerFor, readOccurrence, type Occurrence } from './markers.js'
import type { Parameter } from './template.js'

export interface Recovered {
  values: Map<string, string>
  /** In use on the cluster, but in a text that has changed too much to tell which part is the value. */
  unreadable: string[]
  /** Taken from a whole field, of which only a part has the generated form. */
  ambiguous: string[]
}

/** A manifest with markers in place of some parameters, and its object on the cluster. */
export interface Pair {
  marked: JsonObject
  live: JsonObject | undefined
}

export function readBack(parameters: Parameter[], pairs: Pair[]): Recovered {
  // Secrets first: where copies disagree, that is the one that someone rotated on purpose.
  const occurrences = pairs
    .toSorted((a, b) => Number(isSecret(b.marked)) - Number(isSecret(a.marked)))
    .flatMap(({ marked, live }) => (live ? occurrencesIn(marked, isSecret(live) ? withStringData(live) : live) : []))
  const patterns = new Map(
    parameters.filter(each => each.generate === 'expression').map(each => [each.name, generatedPattern(each)]),
  )

  const recovered: Recovered = { values: new Map(), unreadable: [], ambiguous: [] }
  for (const parameter of parameters) {
    const { name } = parameter
    const readings = occurrences
      .filter(({ marked }) => marked.includes(markerFor(parameter)))
      .map(occurrence => ({
        bare: occurrence.marked === markerFor(parameter),
        ...readOccurrence(occurrence, name, patterns),
      }))
      // A blank is no password to keep.
      .filter(({ value }) => value !== '')
    const sure = readings.filter(({ value, part }) => value !== undefined && part === undefined)
    const first = readings.find(({ bare }) => bare) ?? sure[0] ?? readings[0]
    if (!first) continue

    const confirmed = sure.find(({ value }) => value === first.part || value === first.value)?.value
    const value = confirmed ?? (first.bare ? first.value : undefined)
    if (value === undefined) recovered.unreadable.push(name)
    else recovered.values.set(name, value)
    if (value !== undefined && confirmed === undefined) recovered.ambiguous.push(name)
  }
  return recovered
}

const withStringData = (secret: JsonObject): JsonObject => ({
  ...secret,
  stringData: mapValues(objectAt(secret, 'data'), value => Buffer.from(textAt(value) ?? '', 'base64').toString()),
})

function occurrencesIn(marked: Json | undefined, live: Json | undefined): Occurrence[] {
  if (live === undefined || live === null) return []
  if (typeof marked === 'string') {
    return marked.includes(DELIMITER) ? [{ marked, live: typeof live === 'string' ? live : stringifyJson(live) }] : []
  }
  if (Array.isArray(marked)) {
    return Array.isArray(live) ? marked.flatMap((item, n) => occurrencesIn(item, counterpart(marked, n, live))) : []
  }
  if (!isObject(marked) || !isObject(live)) return []
  return Object.entries(marked).flatMap(([key, item]) => {
    if (!key.includes(DELIMITER)) return occurrencesIn(item, dig(live, key))
    const others = Object.keys(live).filter(other => !Object.hasOwn(marked, other))
    return others.map(other => ({ marked: key, live: other }))
  })
}

/** Others reorder lists and add to them, so an item is known by its name or type where it has one. */
function counterpart(items: Json[], position: number, live: Json[]): Json | undefined {
  const item = items[position]
  const key = ['name', 'type'].find(each => textAt(item, each)?.includes(DELIMITER) === false)
  if (!key) return isObject(item) ? live[position] : scalarCounterpart(items, position, live)
  const isAlike = (other: Json): boolean => textAt(other, key) === textAt(item, key)
  return live.filter(isAlike)[items.slice(0, position).filter(isAlike).length]
}

/** In a command line, a value is known by its own prefix, or by the flag before it. */
function scalarCounterpart(items: Json[], position: number, live: Json[]): Json | undefined {
  const [prefix = ''] = (textAt(items, position) ?? '').split(DELIMITER)
  const prefixed = prefix ? live.filter(other => textAt(other)?.startsWith(prefix)) : []
  if (prefixed.length === 1) return prefixed[0]
  const flag = textAt(items, position - 1)
  if (flag?.startsWith('-') && !flag.includes(DELIMITER))
    return live.includes(flag) ? live[live.indexOf(flag) + 1] : undefined
  return live[position]
}
