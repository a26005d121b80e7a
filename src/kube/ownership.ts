import { canonicalJson, dig, objectAt, objectsAt, parseJson, type Json, type JsonObject } from '../values/json.js'
import { withValue, type Path } from './edit.js'

const MANAGED = ['metadata', 'managedFields']

/** Which fields each manager, or just one, owns: as text that is equal when they are. When it wrote is left out. */
export function ownershipOf(object: JsonObject | undefined, manager?: string): string {
  return objectsAt(object, ...MANAGED)
    .filter(entry => !entry.subresource && (!manager || (entry.manager === manager && entry.operation === 'Apply')))
    .map(entry => canonicalJson([entry.manager ?? '', entry.operation ?? '', entry.fieldsV1 ?? {}]))
    .sort()
    .join('\n')
}

/** Whether a field is others' alone, so that this manager's apply can leave it out and not remove it. */
export function belongsToOthers(live: JsonObject, path: Path, manager: string | undefined): boolean {
  const owners = objectsAt(live, ...MANAGED).filter(entry => owns(entry.fieldsV1, live, path))
  return owners.length > 0 && !owners.some(entry => entry.manager === manager && entry.operation === 'Apply')
}

/** managedFields names a field as `f:NAME`, and a list's item as `k:` and the JSON of its keys. */
function owns(fields: Json | undefined, value: Json | undefined, [step, ...rest]: Path): boolean {
  if (fields === undefined || step === undefined) return fields !== undefined
  const child = dig(value, step)
  const namesChild = (key: string): boolean =>
    key.startsWith('k:') &&
    Object.entries(objectAt(parseJson(key.slice(2)))).every(([name, each]) => dig(child, name) === each)
  const key = Array.isArray(value) ? Object.keys(objectAt(fields)).find(namesChild) : `f:${step}`
  return key !== undefined && owns(dig(fields, key), child, rest)
}

/** `object`, in which `manager` has applied the fields that it has in `source`. */
export function withOwnershipFrom(source: JsonObject, object: JsonObject, manager: string | undefined): JsonObject {
  const isTheirs = (entry: JsonObject): boolean => entry.manager === manager && entry.operation === 'Apply'
  const others = objectsAt(object, ...MANAGED).filter(entry => !isTheirs(entry))
  return withValue(object, MANAGED, [...objectsAt(source, ...MANAGED).filter(isTheirs), ...others])
}
