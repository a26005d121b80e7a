import { InputError } from '../../values/input-error.js'
import { toKey, type Dict, type Key } from '../../values/value.js'
import { builtin, type Library } from '../callable.js'
import { asDict, asInteger, asList, asString, choose, iterate, truthy } from '../convert.js'
import { toDict } from '../methods/dict.js'
import { sortedBy } from '../python/compare.js'
import { looseVersion } from '../tests/version-schemes.js'
import { LIST_MERGES, combine, keyBy, requiredMember } from './data/dictionaries.js'

/** The commonest filters of community.general, but for json_query. */
export const COMMUNITY_FILTERS: Library = {
  dict: builtin('sequence', pairs => toDict([pairs], new Map())),
  dict_kv: builtin('value, key', (value, key) => new Map([[toKey(key), value]])),
  groupby_as_dict: builtin('sequence, attribute', (items, key) => keyBy(asList(items), key, false)),
  version_sort: builtin('value, reverse=', (items, reverse = false) =>
    sortedBy(iterate(items), item => looseVersion(asString(item)), truthy(reverse)),
  ),
  counter: builtin('sequence', items => {
    const counts: Dict = new Map()
    for (const key of iterate(items).map(toKey)) counts.set(key, asInteger(counts.get(key) ?? 0) + 1)
    return counts
  }),
  lists_mergeby: builtin('*terms, recursive=, list_merge=', (terms, recursive = false, listMerge = 'replace') => {
    const key = iterate(terms).at(-1)
    if (typeof key !== 'string') throw new InputError('the last argument must be the name of the key to merge by.')
    const mergeLists = choose(LIST_MERGES, listMerge, 'list_merge')
    const given = iterate(terms).slice(0, -1).map(asList)
    const lists = given.flatMap(list => (list.every(item => Array.isArray(item)) ? list : [list]))
    if (lists.length <= 1) return lists[0] ?? []
    return lists.reduceRight((later, earlier) => {
      const merged = new Map<Key, Dict>()
      for (const item of [...earlier, ...later].map(asDict).filter(each => each.has(key))) {
        const name = toKey(requiredMember(item, key))
        merged.set(name, combine(merged.get(name) ?? new Map(), item, truthy(recursive), mergeLists))
      }
      return sortedBy([...merged.values()], item => requiredMember(item, key))
    })
  }),
}
