import { canonicalJson, objectsAt, type JsonObject } from '../values/json.js'

/** Which fields each manager, or just one, owns: as text that is equal when they are. When it wrote is left out. */
export function ownershipOf(object: JsonObject | undefined, manager?: string): string {
  return objectsAt(object, 'metadata', 'managedFields')
    .filter(entry => !entry.subresource && (!manager || (entry.manager === manager && entry.operation === 'Apply')))
    .map(entry => canonicalJson([entry.manager ?? '', entry.operation ?? '', entry.fieldsV1 ?? {}]))
    .sort()
    .join('\n')
}
