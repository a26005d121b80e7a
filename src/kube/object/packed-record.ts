import { createHash } from 'node:crypto'
import { deflateSync, inflateSync } from 'node:zlib'
import { canonicalJson, isObject, objectAt, parseJson, textAt, type JsonObject } from '../../values/json.js'

/** To kubectl this is an annotation that the last apply set. It finds none to remove, and carries on. */
const PACKED = 'trueup/packed'
const KEYED = ['data', 'binaryData']
/** Six characters are 36 bits: too many for another writer's key to be taken for one of ours. */
const DIGEST = /.{6}/g

const digestOf = (key: string): string => createHash('sha256').update(key).digest('base64').slice(0, 6)

/** A manifest's record at its smallest: compressed, with a digest for each key of its data, since keys may be random. */
export function pack(manifest: JsonObject): JsonObject {
  const digests = KEYED.filter(field => isObject(manifest[field])).map((field): [string, string[]] => [
    field,
    [Object.keys(objectAt(manifest, field)).map(digestOf).sort().join('')],
  ])
  const text = canonicalJson({ ...manifest, ...Object.fromEntries(digests) })
  const { apiVersion, kind } = manifest
  const annotations = { [PACKED]: deflateSync(text).toString('base64') }
  return { apiVersion, kind, metadata: { name: textAt(manifest, 'metadata', 'name'), annotations } }
}

/** What a packed record holds; undefined for any other. Compare this, since zlib's bytes differ between versions. */
export function packedText(record: JsonObject): string | undefined {
  const packed = textAt(record, 'metadata', 'annotations', PACKED)
  return packed && inflateSync(Buffer.from(packed, 'base64'), { maxOutputLength: 2 ** 24 }).toString()
}

/** The manifest that a record stands for. Of the keys of its data, those are found that `live` still has. */
export function unpack(record: JsonObject, live: JsonObject): JsonObject {
  const text = packedText(record)
  if (!text) return record
  const manifest = objectAt(parseJson(text))
  for (const field of KEYED.filter(each => textAt(manifest, each, 0) !== undefined)) {
    const digests = new Set(textAt(manifest, field, 0)?.match(DIGEST))
    const keys = Object.keys(objectAt(live, field)).filter(key => digests.has(digestOf(key)))
    manifest[field] = Object.fromEntries(keys.map(key => [key, '']))
  }
  return manifest
}
