import { without, type Path } from '../../values/json-edit.js'
import { dig, isObject, objectAt, stringifyJson, type Json, type JsonObject } from '../../values/json.js'
import type { Change } from './change.js'
import { withoutFields } from './field-paths.js'
import { targetOf, type Target } from './resource.js'
import { unwritableStatus } from './server-fields.js'

/** Skipped by path, never by name: a ConfigMap may well have a key called `generation`. */
const VOLATILE = { resourceVersion: undefined, generation: undefined, managedFields: undefined }

/** A review, such as a TokenReview, is answered and never stored. */
export const isReview = ({ resource }: Target): boolean =>
  resource.kind.endsWith('Review') && !resource.verbs.includes('get')

/** Decides `changed` from the object as it was read, and as the server answered the write. */
export async function compare(change: Omit<Change, 'changed'>, ignored: Path[]): Promise<Change> {
  const { target, before, after } = change
  if (isReview(target)) return { ...change, changed: false }
  if (!before && after && !target.name) return { ...change, target: targetOf(target.resource, after), changed: true }
  if (!before || !after) return { ...change, changed: before !== after }
  return { ...change, changed: !(await sameObject(before, after, [...unwritableStatus(target), ...ignored])) }
}

/** Whether two answers of the server hold the same object, apart from volatile and `ignored` fields. */
export async function sameObject(before: JsonObject, after: JsonObject, ignored: Path[]): Promise<boolean> {
  if (before === after) return true
  const parts = differingParts(withoutVolatile(without(before, ignored)), withoutVolatile(without(after, ignored)))
  if (parts.length === 0) return true
  // deep-equal is slow to load and to run, so it gets only the parts whose text differs.
  const { default: deepEqual } = await import('deep-equal')
  return parts.every(([a, b]) => deepEqual(a, b, { strict: true }))
}

/** Whether anything is left of a change once some fields are set aside. */
export async function differsBeyond({ target, before, after, recreated }: Change, fields: Path[]): Promise<boolean> {
  if (!before || !after || recreated) return true
  return !(await sameObject(withoutFields(before, fields), withoutFields(after, fields), unwritableStatus(target)))
}

const withoutVolatile = (object: JsonObject): JsonObject => ({
  ...object,
  metadata: { ...objectAt(object, 'metadata'), ...VOLATILE },
})

function differingParts(a: Json | undefined, b: Json | undefined): [Json | undefined, Json | undefined][] {
  if (a === b || (a !== undefined && b !== undefined && stringifyJson(a) === stringifyJson(b))) return []
  if (!isObject(a) || !isObject(b)) return [[a, b]]
  return [...new Set([...Object.keys(a), ...Object.keys(b)])].flatMap(key => differingParts(dig(a, key), dig(b, key)))
}
