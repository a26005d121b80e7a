import type { Path } from '../../values/json-edit.js'
import { canonicalJson, dig, isObject, type Json } from '../../values/json.js'

const VOLATILE = /^metadata\.(resourceVersion|generation|managedFields)$/

/** Where two versions of an object differ. A list whose length has changed counts as one field. */
export function changedFields(before: Json | undefined, after: Json | undefined, path: Path = []): Path[] {
  if (path.length === 2 && VOLATILE.test(path.join('.'))) return []
  const keys =
    isObject(before) && isObject(after)
      ? [...new Set([...Object.keys(before), ...Object.keys(after)])]
      : Array.isArray(before) && Array.isArray(after) && before.length === after.length && [...before.keys()]
  if (keys) return keys.flatMap(key => changedFields(dig(before, key), dig(after, key), [...path, key]))
  return canonicalJson(before ?? null) === canonicalJson(after ?? null) ? [] : [path]
}

/** As in `spec.containers[0].image` and `metadata.labels[app.kubernetes.io/name]`. */
export const fieldName = (path: Path): string =>
  path.map((key, at) => (typeof key === 'number' || !/^[\w-]+$/.test(key) ? `[${key}]` : at ? `.${key}` : key)).join('')
