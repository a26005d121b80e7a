import { readLastApplied } from '../../../kube/object/last-applied.js'
import { isSecret } from '../../../kube/object/secret.js'
import { dig, objectAt, objectsAt, textAt, type JsonObject } from '../../../values/json.js'
import { CONTAINER_LISTS } from '../triggers.js'
import { generatedPattern } from './generate.js'
import { markedIn, markerFor, readOccurrence } from './markers.js'
import type { Pair } from './read-back.js'
import type { Parameter } from './template.js'

export interface Moved {
  /** Found under a key that the template has renamed. */
  values: Map<string, string>
  /** Perhaps held in these fields, which the template no longer has. */
  suspects: Map<string, string[]>
}

/** A data key or an environment variable. */
interface Field {
  pair: Pair
  key: string
  text: string
  /** The text as a Secret stores it. */
  encoded?: string
}

/**
 * For parameters that no live object holds where the template now has them: looks through the fields that the template
 * has dropped. `known` has the values of the other parameters.
 */
export function findMoved(parameters: Parameter[], pairs: Pair[], known: string[]): Moved {
  const current = pairs.flatMap(pair => fieldsOf(pair, pair.marked))
  const accounted = new Set(['', ...known, ...current.map(field => field.text)])
  const dropped = pairs.flatMap(droppedFields).filter(field => !accounted.has(field.text))
  const homesOf = (parameter: Parameter): Field[] =>
    current.filter(each => markedIn(each.encoded ?? each.text).includes(parameter.name))

  const moved: Moved = { values: new Map(), suspects: new Map() }
  for (const parameter of parameters) {
    const homes = homesOf(parameter)
    const isBeside = (field: Field): boolean => homes.some(home => home.pair === field.pair)
    const isOurs = (field: Field): boolean => isBeside(field) && wasApplied(field.pair)
    const readings = dropped.flatMap(field => {
      const value = valueIn(field, parameter, homes)
      return value === undefined || known.includes(value) ? [] : [{ field, value }]
    })
    const values = new Set(readings.map(each => each.value))
    const renamed = readings.find(({ field }) => isOurs(field))
    const isContested = parameters.some(
      other => other !== parameter && renamed && valueIn(renamed.field, other, homesOf(other)) !== undefined,
    )
    if (renamed && values.size === 1 && !isContested) {
      moved.values.set(parameter.name, renamed.value)
      continue
    }
    // A password that was rotated by hand need not have the generated form.
    const suspects = dropped.filter(
      field => readings.some(each => each.field === field) || (isOurs(field) && isSecret(field.pair.marked)),
    )
    if (suspects.length) moved.suspects.set(parameter.name, suspects.map(describeField))
  }
  return moved
}

/** A value of the generated form, as the whole field or in the text that the template has around it. */
function valueIn({ text, encoded }: Field, parameter: Parameter, homes: Field[]): string | undefined {
  const pattern = generatedPattern(parameter)
  const patterns = new Map([[parameter.name, pattern]])
  const occurrences = [
    { marked: markerFor(parameter), live: text },
    ...homes.map(home =>
      home.encoded ? { marked: home.encoded, live: encoded ?? '' } : { marked: home.text, live: text },
    ),
  ]
  return occurrences
    .map(occurrence => readOccurrence(occurrence, parameter.name, patterns).value)
    .find(value => value !== undefined && new RegExp(`^${pattern}$`).test(value))
}

const wasApplied = ({ live }: Pair): boolean => dig(readLastApplied(live ?? {}), 'kind') !== undefined

/** With no record of the last apply, a field that someone else added cannot be told from one of the template's. */
function droppedFields(pair: Pair): Field[] {
  const keysOf = (object: JsonObject): Set<string> => new Set(fieldsOf(pair, object).map(field => field.key))
  const { marked, live = {} } = pair
  const [now, before] = [keysOf(marked), keysOf(wasApplied(pair) ? readLastApplied(live) : live)]
  return fieldsOf(pair, live).filter(({ key }) => before.has(key) && !now.has(key))
}

function fieldsOf(pair: Pair, object: JsonObject): Field[] {
  const entries = (section: string): Field[] =>
    Object.entries(objectAt(object, section)).map(([key, value]) => ({ pair, key, text: textAt(value) ?? '' }))
  const decoded = (field: Field): Field => ({
    ...field,
    text: Buffer.from(field.text, 'base64').toString(),
    encoded: field.text,
  })
  const variables = CONTAINER_LISTS.flatMap(list => objectsAt(object, ...list))
    .flatMap(container => objectsAt(container, 'env'))
    .flatMap(({ name, value }) => (typeof value === 'string' ? [{ pair, key: textAt(name) ?? '', text: value }] : []))
  return [
    ...(isSecret(object) ? entries('data').map(decoded) : entries('data')),
    ...entries('stringData'),
    ...variables,
  ]
}

const describeField = ({ pair: { live }, key }: Field): string =>
  `${key} of the ${textAt(live, 'kind')} ${textAt(live, 'metadata', 'name')}`
