import { isDict, type Dict } from './value.js'

/** Mappings merge at any depth; anything else, a null included, replaces. */
export function mergeHashes(under: Dict, over: Dict): Dict {
  const merged = new Map(under)
  for (const [key, value] of over) {
    const old = merged.get(key)
    merged.set(key, isDict(old) && isDict(value) ? mergeHashes(old, value) : value)
  }
  return merged
}
