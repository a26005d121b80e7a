import type { Variables } from '../../templating/engine.js'
import { mergeHashes } from '../../values/merge.js'
import { isDict, type Dict, type Key, type Value } from '../../values/value.js'

export interface Layer {
  get(name: string): Value | undefined
  keys(): Iterable<Key>
}

/**
 * The first layer that has a name wins; with `merges`, mappings of one name are merged. Nothing is copied, so a task's
 * cost does not grow with the number of variables.
 */
export function layered(layers: Layer[], merges: boolean): Variables {
  return {
    get(name) {
      let found: Value | undefined
      for (const layer of layers) {
        const value = layer.get(name)
        if (value === undefined) continue
        if (!merges || !isDict(value)) return found ?? value
        found = isDict(found) ? mergeHashes(value, found) : value
      }
      return found
    },
    names: () => new Set(layers.flatMap(layer => Array.from(layer.keys(), String))),
  }
}

/** Several files of variables as one. Later ones win. */
export const combined = (dicts: Dict[], merges: boolean): Dict =>
  merges ? dicts.reduce(mergeHashes, new Map()) : new Map(dicts.flatMap(dict => [...dict]))
