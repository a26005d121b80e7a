import { isDeepStrictEqual } from 'node:util'
import isEmpty from 'lodash/isEmpty.js'
import { withValue, type Path } from '../../values/json-edit.js'
import {
  canonicalJson,
  dig,
  listAt,
  objectAt,
  objectsAt,
  parseJson,
  type Json,
  type JsonObject,
} from '../../values/json.js'
import { isSharedMap } from './merge/three-way.js'

export const MANAGED = ['metadata', 'managedFields']

export const isApplyOf = (entry: JsonObject, manager: string | undefined): boolean =>
  entry.manager === manager && entry.operation === 'Apply' && !entry.subresource

/** Which fields each manager, or just one, owns: as text that is equal when they are. When it wrote is left out. */
export function ownershipOf(object: JsonObject | undefined, manager?: string): string {
  return objectsAt(object, ...MANAGED)
    .filter(entry => !entry.subresource && (!manager || isApplyOf(entry, manager)))
    .map(entry => canonicalJson([entry.manager ?? '', entry.operation ?? '', entry.fieldsV1 ?? {}]))
    .sort()
    .join('\n')
}

/** Whether a field is others' alone, so that this manager's apply can leave it out and not remove it. */
export function belongsToOthers(live: JsonObject, path: Path, manager: string | undefined): boolean {
  const owners = objectsAt(live, ...MANAGED).filter(entry => owns(entry.fieldsV1, live, path))
  return owners.length > 0 && !owners.some(entry => isApplyOf(entry, manager))
}

/** managedFields names a field as `f:NAME`, and a list's item as `k:` and the JSON of its keys. */
function owns(fields: Json | undefined, value: Json | undefined, [step, ...rest]: Path): boolean {
  if (fields === undefined || step === undefined) return fields !== undefined
  const child = dig(value, step)
  const namesChild = (key: string): boolean => key.startsWith('k:') && childNamed([child ?? null], key) !== undefined
  const key = Array.isArray(value) ? Object.keys(objectAt(fields)).find(namesChild) : `f:${step}`
  return key !== undefined && owns(dig(fields, key), child, rest)
}

/** The field or item that a key of managedFields names. A manifest may leave out a port's protocol. */
export function childNamed(value: Json | undefined, key: string): Json | undefined {
  if (key.startsWith('f:')) return dig(value, key.slice(2))
  const named = parseJson(key.slice(2))
  const hasKeys = (item: Json): boolean =>
    Object.entries(objectAt(named)).every(
      ([name, each]) => (dig(item, name) ?? (name === 'protocol' ? 'TCP' : '')) === each,
    )
  return listAt(value).find(item => (key.startsWith('k:') ? hasKeys(item) : isDeepStrictEqual(item, named)))
}

/** What `manager` has applied and no one else owns. Given to a three-way merge as the last manifest, it prunes as the server does. */
export function appliedAlone(live: JsonObject, manager: string | undefined, desired: JsonObject): JsonObject {
  const entries = objectsAt(live, ...MANAGED)
  const own = entries.find(entry => isApplyOf(entry, manager))
  const others = entries.filter(entry => entry !== own).map(entry => objectAt(entry, 'fieldsV1'))
  return objectAt(ownedPart(live, objectAt(own, 'fieldsV1'), others, desired))
}

function ownedPart(value: Json, fields: JsonObject, others: JsonObject[], desired: Json | undefined): Json {
  const parts = Object.keys(fields).flatMap((key): [string, Json][] => {
    const child = key === '.' ? undefined : childNamed(value, key)
    if (child === undefined) return []
    const [name, inner, wanted] = [key.slice(2), objectAt(fields, key), childNamed(desired, key)]
    const sharers = others.filter(each => each[key]).map(each => objectAt(each, key))
    if (sharers.length === 0 && (wanted === undefined || isEmpty(inner))) return [[name, child]]
    // The merge would remove any other map whole, with the others' fields in it.
    if (isEmpty(inner) || (wanted === undefined && !isSharedMap(name) && !Array.isArray(child))) return []
    const part = ownedPart(child, inner, sharers, wanted)
    return [[name, key.startsWith('k:') ? { ...objectAt(parseJson(name)), ...objectAt(part) } : part]]
  })
  return Array.isArray(value) ? parts.map(([, part]) => part) : Object.fromEntries(parts)
}

/** `object`, in which `manager` has applied the fields that it has in `source`. */
export function withOwnershipFrom(source: JsonObject, object: JsonObject, manager: string | undefined): JsonObject {
  const isTheirs = (entry: JsonObject): boolean => isApplyOf(entry, manager)
  const others = objectsAt(object, ...MANAGED).filter(entry => !isTheirs(entry))
  return withValue(object, MANAGED, [...objectsAt(source, ...MANAGED).filter(isTheirs), ...others])
}
