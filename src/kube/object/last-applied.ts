import mapValues from 'lodash/mapValues.js'
import { InputError } from '../../values/input-error.js'
import { withValue } from '../../values/json-edit.js'
import { canonicalJson, isObject, objectAt, parseJson, textAt, type Json, type JsonObject } from '../../values/json.js'
import { pack, packedText, unpack } from './packed-record.js'
import { foldStringData } from './secret.js'

/** kubectl's and oc's own annotation, so that either can take over from us, and we from them. */
export const LAST_APPLIED = ['metadata', 'annotations', 'kubectl.kubernetes.io/last-applied-configuration']

/** All of an object's annotations together may be this large. */
const ANNOTATION_BYTES = 256 * 1024
const LONG_TEXT = 253

export const readLastApplied = (live: JsonObject): JsonObject =>
  fromRecord(live, record => foldStringData(unpack(record, live))) ?? {}

function fromRecord<T>(live: JsonObject, read: (record: JsonObject) => T): T | undefined {
  try {
    return read(objectAt(parseJson(textAt(live, ...LAST_APPLIED) ?? '{}')))
  } catch {
    // A damaged annotation means only that nothing can be pruned this time.
    return undefined
  }
}

/** The manifest in the form that the annotation holds: with an `annotations` map, less the annotation itself. */
export function asRecorded(manifest: JsonObject): JsonObject {
  const bare = withValue(manifest, LAST_APPLIED, undefined)
  return withValue(bare, ['metadata', 'annotations'], objectAt(bare, 'metadata', 'annotations'))
}

/** Records `manifest` as last applied. An equal record keeps its bytes, since kubectl's differ from ours. */
export function withLastApplied(object: JsonObject, manifest: JsonObject): JsonObject {
  const bare = withValue(object, LAST_APPLIED, undefined)
  const room = ANNOTATION_BYTES - Buffer.byteLength(canonicalJson(objectAt(bare, 'metadata', 'annotations'))) - 100
  const recorded = asRecorded(manifest)

  // Pruning needs only keys, so a manifest that is too large is recorded in ever smaller forms until one fits.
  const forms = [
    (whole: JsonObject): JsonObject => whole,
    withoutLongTexts,
    keysOnly,
    (whole: JsonObject): JsonObject => pack(keysOnly(whole)),
  ]
  const contentOf = (record: JsonObject): string =>
    packedText(record) ?? canonicalJson(asRecorded(foldStringData(record)))
  for (const shrink of forms) {
    const record = shrink(recorded)
    const note = canonicalJson(record)
    if (Buffer.byteLength(note) > room) continue
    const unchanged = (packedText(record) ?? note) === fromRecord(object, contentOf)
    return unchanged ? object : withValue(object, LAST_APPLIED, `${note}\n`)
  }
  throw new InputError(
    "Its annotations have no room for the record of what is applied, so a later apply could remove nothing. Use 'server_side_apply'.",
  )
}

/** Items of lists keep their texts, by which they are told apart. */
function keysOnly(manifest: JsonObject): JsonObject {
  const blank = (value: Json | undefined): Json | undefined =>
    isObject(value) ? mapValues(value, blank) : typeof value === 'string' ? '' : value
  const short = withoutLongTexts(manifest)
  return { ...mapValues(short, blank), apiVersion: short.apiVersion, kind: short.kind, metadata: short.metadata }
}

function withoutLongTexts(manifest: JsonObject): JsonObject {
  const shorten = (value: Json | undefined): Json => {
    if (typeof value === 'string') return value.length > LONG_TEXT ? '' : value
    if (Array.isArray(value)) return value.map(shorten)
    return isObject(value) ? withoutLongTexts(value) : (value ?? null)
  }
  return Object.fromEntries(Object.entries(manifest).map(([key, value]) => [key, shorten(value)]))
}
