import { listAt, textAt, type Json, type JsonObject } from '../../values/json.js'

interface Sharing {
  /** Equal for two spellings of one item. By default, its name. */
  keyOf?: (item: Json) => string | undefined
  /** Whether a live item that the manifest lacks is someone else's. */
  isTheirs: (item: Json) => boolean
}

const nameIn = (item: Json): string | undefined => textAt(item, 'name')

/** For a list that others add to and the server replaces whole: the live items that stay, in order, then the new. */
export function keepTheirItems(
  list: string,
  manifest: JsonObject,
  live: JsonObject,
  { keyOf = nameIn, isTheirs }: Sharing,
): JsonObject {
  const kept = listAt(live, list).filter(item => isTheirs(item) || isListed(manifest, list, item, keyOf))
  const all = [...kept, ...listAt(manifest, list).filter(item => !isListed(live, list, item, keyOf))]
  return all.length ? { ...manifest, [list]: all } : manifest
}

export const isListed = (object: JsonObject, list: string, item: Json, keyOf = nameIn): boolean =>
  listAt(object, list).some(each => keyOf(each) === keyOf(item))
