import { isDeepStrictEqual } from 'node:util'
import { dig, isObject, objectAt, type Json, type JsonObject } from './json.js'

export type Path = (string | number)[]

/** A copy with one value set, or removed if it is undefined. Untouched branches are shared. */
export function withValue(object: JsonObject, path: Path, value: Json | undefined): JsonObject {
  if (value === undefined && dig(object, ...path) === undefined) return object
  return set(object, path, value) as JsonObject
}

function set(parent: Json | undefined, [key, ...rest]: Path, value: Json | undefined): Json | undefined {
  if (key === undefined) return value
  const child = set(dig(parent, key), rest, value)
  if (Array.isArray(parent)) return parent.toSpliced(Number(key), 1, ...(child === undefined ? [] : [child]))
  if (child !== undefined) return { ...objectAt(parent), [key]: child }
  const { [key]: _removed, ...others } = objectAt(parent)
  return others
}

export const without = (object: JsonObject, paths: Path[]): JsonObject =>
  paths.reduce((rest, path) => withValue(rest, path, undefined), object)

/** A copy in which no map has a null, at any depth. */
export function withoutNulls(object: JsonObject): JsonObject {
  const prune = (value: Json): Json =>
    Array.isArray(value) ? value.map(prune) : isObject(value) ? withoutNulls(value) : value
  return Object.fromEntries(
    Object.entries(object).flatMap(([key, value]) => (value == null ? [] : [[key, prune(value)]])),
  )
}

/** Applies a JSON merge patch (RFC 7386). */
export function applyMergePatch(target: Json | undefined, patch: Json): Json {
  if (!isObject(patch)) return patch
  const entries = new Map(Object.entries(objectAt(target)))
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) entries.delete(key)
    else if (value !== undefined) entries.set(key, applyMergePatch(entries.get(key), value))
  }
  return Object.fromEntries(entries)
}

/** The JSON merge patch that turns one object into another; empty if they are equal. */
export function mergePatchBetween(before: JsonObject, after: JsonObject): JsonObject {
  const patch = new Map<string, Json>()
  for (const key of new Set([...Object.keys(before), ...Object.keys(after)])) {
    const [old, next] = [dig(before, key) ?? null, dig(after, key) ?? null]
    if (isObject(old) && isObject(next)) {
      const inner = old === next ? {} : mergePatchBetween(old, next)
      if (Object.keys(inner).length) patch.set(key, inner)
    } else if (!isDeepStrictEqual(old, next)) {
      patch.set(key, next)
    }
  }
  return Object.fromEntries(patch)
}
