import { InputError } from '../../values/input-error.js'
import { withValue, without } from '../../values/json-edit.js'
import { fromJson, isObject, objectAt, textAt, type Json, type JsonObject } from '../../values/json.js'
import { toText } from '../../values/text.js'

export type Labels = Record<string, string>

/** One annotation for each container lists the keys that its task gave, separated by commas. */
const RECORD = 'labels.trueup.io/'
const recordOf = (container: string): string[] => ['metadata', 'annotations', `${RECORD}${container}`]
/** No container can have this name. */
const NO_CONTAINER = 'POD'
const PLACES = [
  ['metadata', 'labels'],
  ['spec', 'template', 'metadata', 'labels'],
]

/** A mapping as it is, or `a=b,c=d` in lower case. `id` is the pod's own, and is left out. */
export function labelsOf(given: Json, warn: (message: string) => void): Labels {
  if (isObject(given)) {
    const entries = Object.entries(given).map(([key, value]) => [key, value == null ? '' : toText(fromJson(value))])
    return Object.fromEntries(entries.filter(([key]) => key !== 'id')) as Labels
  }
  if (typeof given !== 'string') throw new InputError("'labels' must be a mapping, or text such as a=b,c=d.")
  const labels = new Map<string, string>()
  for (const piece of given.toLowerCase().split(/[,;]/)) {
    const [key = '', value, extra] = piece.split('=').map(part => part.trim())
    if (value !== undefined) labels.set(key, value)
    if (key && value === undefined) warn(`The label '${key}' has no =, and is left out.`)
    if (extra !== undefined) warn(`The label '${key}' has a second =, and ends there.`)
  }
  labels.delete('id')
  return Object.fromEntries(labels)
}

/**
 * Sets a task's labels. It drops only those that the same task set before and that no other asks for, so tasks
 * that give different labels do not undo each other.
 */
export function withLabels(deployment: JsonObject, labels: Labels, container = NO_CONTAINER): JsonObject {
  const keys = Object.keys(labels).sort().join(',')
  const recorded = withValue(deployment, recordOf(container), keys || undefined)
  const wanted = Object.entries(objectAt(recorded, 'metadata', 'annotations')).flatMap(([name, value]) =>
    name.startsWith(RECORD) && typeof value === 'string' ? value.split(',') : [],
  )
  const stale = (textAt(deployment, ...recordOf(container))?.split(',') ?? []).filter(key => !wanted.includes(key))
  const paths = stale.map(key => [key])
  return PLACES.reduce(
    (object, place) => withValue(object, place, { ...without(objectAt(object, ...place), paths), ...labels }),
    recorded,
  )
}

/** The labels stay on the pod, since a Service or a policy of someone else's may select by them. */
export const withoutLabelRecord = (deployment: JsonObject, container: string): JsonObject =>
  withValue(deployment, recordOf(container), undefined)
