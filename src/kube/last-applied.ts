import { canonicalJson, isObject, objectAt, parseJson, textAt, type Json, type JsonObject } from '../values/json.js'
import { withValue } from './edit.js'
import { foldStringData } from './secret.js'

/** kubectl's and oc's own annotation, so that either can take over from us, and we from them. */
export const LAST_APPLIED = ['metadata', 'annotations', 'kubectl.kubernetes.io/last-applied-configuration']

/** All of an object's annotations together may be this large. */
const ANNOTATION_BYTES = 256 * 1024
const LONG_TEXT = 253

export function readLastApplied(live: JsonObject): JsonObject {
  try {
    return foldStringData(objectAt(parseJson(textAt(live, ...LAST_APPLIED) ?? '{}')))
  } catch {
    // Someone else's damaged note means only that nothing can be pruned this time.
    return {}
  }
}

/** The manifest in the form that the annotation holds: with an `annotations` map, less the annotation itself. */
export function asRecorded(manifest: JsonObject): JsonObject {
  const bare = withValue(manifest, LAST_APPLIED, undefined)
  return withValue(bare, ['metadata', 'annotations'], objectAt(bare, 'metadata', 'annotations'))
}

/** Notes `manifest` on `object` as last applied. An equal note keeps its bytes, since kubectl's differ from ours. */
export function withLastApplied(object: JsonObject, manifest: JsonObject): JsonObject {
  const bare = withValue(object, LAST_APPLIED, undefined)
  const room = ANNOTATION_BYTES - Buffer.byteLength(canonicalJson(objectAt(bare, 'metadata', 'annotations'))) - 100
  const recorded = asRecorded(manifest)

  // Pruning needs keys and not values, so a manifest that is too large is noted without its long texts.
  for (const shrink of [(whole: Json): Json => whole, withoutLongTexts]) {
    const note = canonicalJson(shrink(recorded))
    if (Buffer.byteLength(note) > room) continue
    const unchanged = note === canonicalJson(asRecorded(readLastApplied(object)))
    return unchanged ? object : withValue(object, LAST_APPLIED, `${note}\n`)
  }
  return bare
}

function withoutLongTexts(value: Json | undefined): Json {
  if (typeof value === 'string') return value.length > LONG_TEXT ? '' : value
  if (Array.isArray(value)) return value.map(withoutLongTexts)
  if (!isObject(value)) return value ?? null
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withoutLongTexts(item)]))
}
