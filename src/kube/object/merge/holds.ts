import { dig, isObject, textAt, type Json, type JsonObject } from '../../../values/json.js'
import { builtInShape } from '../built-in-rules.js'
import { groupOf } from '../resource.js'

/** These are sure to take a strategic patch. A CRD of the platform's refuses one, and gets its lists replaced. */
const MERGES_LISTS = ['', 'apps', 'batch', 'admissionregistration.k8s.io']

/** Whether an object has every value of a patch already, to the letter. False proves nothing. */
export function holdsPatch(live: JsonObject, patch: Json, type: 'merge' | 'strategic-merge'): boolean {
  const { kind, rules } = builtInShape(live)
  const mergesLists = type === 'strategic-merge' && MERGES_LISTS.includes(groupOf(textAt(live, 'apiVersion') ?? ''))
  const holds = (have: Json | undefined, given: Json | undefined, path: string[]): boolean => {
    if (given === undefined || given === null) return given === undefined || have === undefined
    if (Array.isArray(given)) {
      const isKeyed = mergesLists && rules(path)?.keys !== undefined
      return pairsUp(have, given, (mine, item) =>
        isKeyed && item !== null ? holds(mine, item, path) : isSame(mine, item),
      )
    }
    // The one map that a strategic patch replaces whole.
    if (!isObject(given) || (kind === 'PodDisruptionBudget' && path.at(-1) === 'selector')) return isSame(have, given)
    return isObject(have) && Object.keys(given).every(key => holds(dig(have, key), given[key], [...path, key]))
  }
  return holds(live, patch, [])
}

const pairsUp = (
  have: Json | undefined,
  given: Json[],
  match: (mine: Json | undefined, item: Json) => boolean,
): boolean => Array.isArray(have) && have.length === given.length && given.every((item, at) => match(have[at], item))

function isSame(have: Json | undefined, given: Json | undefined): boolean {
  if (Array.isArray(given)) return pairsUp(have, given, isSame)
  if (!isObject(given) || !isObject(have)) return have === given
  const hasNoMore = Object.keys(have).every(key => dig(given, key) !== undefined)
  return hasNoMore && Object.keys(given).every(key => isSame(dig(have, key), given[key]))
}
