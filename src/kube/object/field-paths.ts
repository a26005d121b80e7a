import { InputError } from '../../values/input-error.js'
import type { Path } from '../../values/json-edit.js'
import { isObject, type Json, type JsonObject } from '../../values/json.js'

/** Reads `spec.containers[0].image` or `metadata.annotations[example.com/a.b]`. */
export function parseFieldPath(text: string): Path {
  const steps = [...text.matchAll(/(?:\[([^\]]+)\]|([^.[]+))\.?/gy)]
  if (!text || steps.map(([whole]) => whole).join('') !== text) {
    throw new InputError(
      `'${text}' is not a field path. Write one such as spec.containers[0].image or metadata.labels[example.com/tier].`,
    )
  }
  return steps.map(([, bracketed, bare]) => bracketed ?? bare ?? '')
}

/** A copy without some fields, nor the maps and lists that this leaves empty. Positions are those of the original. */
export const withoutFields = (object: JsonObject, paths: Path[]): JsonObject =>
  (pruned(object, paths) ?? {}) as JsonObject

function pruned(value: Json | undefined, paths: Path[]): Json | undefined {
  if (paths.some(path => path.length === 0)) return undefined
  if (paths.length === 0 || typeof value !== 'object' || value === null) return value
  const entries = Object.entries(value)
  const kept = entries.flatMap(([key, item]): [string, Json][] => {
    const below = paths.filter(([first]) => String(first) === key).map(path => path.slice(1))
    const rest = pruned(item, below)
    return rest === undefined ? [] : [[key, rest]]
  })
  if (kept.length === 0 && entries.length > 0) return undefined
  return isObject(value) ? Object.fromEntries(kept) : kept.map(([, item]) => item)
}
