import { InputError } from '../../values/input-error.js'
import { fromKey, isDict, toKey, type Dict, type Value } from '../../values/value.js'
import { builtin, type Library } from '../callable.js'
import { contains } from '../compare.js'
import { asDict, asString, iterate, truthy } from '../convert.js'

type ListMerge = (old: Value[], next: Value[]) => Value[]

const LIST_MERGES = new Map<string, ListMerge>([
  ['replace', (_, next) => next],
  ['keep', old => old],
  ['append', (old, next) => [...old, ...next]],
  ['prepend', (old, next) => [...next, ...old]],
  ['append_rp', (old, next) => [...old.filter(item => !contains(next, item)), ...next]],
  ['prepend_rp', (old, next) => [...next, ...old.filter(item => !contains(next, item))]],
])

function combine(base: Dict, overlay: Dict, recursive: boolean, mergeLists: ListMerge): Dict {
  const merged = new Map(base)
  for (const [key, next] of overlay) {
    const old = merged.get(key)
    if (recursive && isDict(old) && isDict(next)) merged.set(key, combine(old, next, recursive, mergeLists))
    else merged.set(key, Array.isArray(old) && Array.isArray(next) ? mergeLists(old, next) : next)
  }
  return merged
}

export const DICTIONARY_FILTERS: Library = {
  combine: builtin('*terms, recursive=, list_merge=', (terms, recursive = false, listMerge = 'replace') => {
    const mergeLists = LIST_MERGES.get(asString(listMerge))
    if (!mergeLists) throw new InputError(`list_merge must be one of ${[...LIST_MERGES.keys()].join(', ')}.`)
    const dicts = iterate(terms)
      .flat()
      .filter(term => term !== null)
      .map(asDict)
    return dicts.reduce((base, overlay) => combine(base, overlay, truthy(recursive), mergeLists), new Map())
  }),
  dict2items: builtin('mydict, key_name=, value_name=', (dict, keyName = 'key', valueName = 'value') =>
    Array.from(
      asDict(dict),
      ([key, item]): Dict =>
        new Map([
          [toKey(keyName), fromKey(key)],
          [toKey(valueName), item],
        ]),
    ),
  ),
  items2dict: builtin('mylist, key_name=, value_name=', (list, keyName = 'key', valueName = 'value') => {
    const entries = iterate(list).map(item => {
      const [key, value] = [keyName, valueName].map(name => asDict(item).get(toKey(name)))
      if (key === undefined || value === undefined) {
        throw new InputError(`each item needs the keys '${asString(keyName)}' and '${asString(valueName)}'.`)
      }
      return [toKey(key), value] as const
    })
    return new Map(entries)
  }),
}
