import { GrownDict } from '../../../values/grown-dict.js'
import { InputError } from '../../../values/input-error.js'
import { holdsOnlyData, joined } from '../../../values/size.js'
import { repr } from '../../../values/text.js'
import { Undefined, fromKey, isDict, toKey, tuple, typeName, type Dict, type Value } from '../../../values/value.js'
import { getItem, ownAttribute } from '../../access.js'
import { builtin, shallow, withEngine, type Library } from '../../callable.js'
import { asDict, asList, asString, choose, present, truthy } from '../../convert.js'
import { follow } from '../../lazy.js'
import { itemsOf } from '../../methods/dict.js'
import { contains, equal, sortedBy } from '../../python/compare.js'
import { flatten, memberKey } from './lists.js'

type ListMerge = (old: Value[], next: Value[]) => Value[]

export const LIST_MERGES = new Map<string, ListMerge>([
  ['replace', (_, next) => next],
  ['keep', old => old],
  ['append', (old, next) => [...old, ...next]],
  ['prepend', (old, next) => [...next, ...old]],
  ['append_rp', (old, next) => [...old.filter(item => !contains(next, item)), ...next]],
  ['prepend_rp', (old, next) => [...next, ...old.filter(item => !contains(next, item))]],
])

/** A smaller mapping is quick to copy. */
const WORTH_SHARING = 100

export function combine(base: Dict, overlay: Dict, recursive: boolean, mergeLists: ListMerge): Dict {
  // If two dictionaries are equal, Ansible does not merge their lists.
  if (overlay.size && equalUnlessUndefined(base, overlay)) return new Map(overlay)
  if (base.size >= WORTH_SHARING && [...overlay.keys()].every(key => !base.has(key)))
    return joined<Dict>(new GrownDict(base, overlay), base, overlay)
  const merged = new Map(base)
  for (const [key, next] of overlay) {
    const old = merged.get(key)
    if (recursive && isDict(old) && isDict(next)) merged.set(key, combine(old, next, recursive, mergeLists))
    else merged.set(key, Array.isArray(old) && Array.isArray(next) ? mergeLists(old, next) : next)
  }
  return merged
}

function equalUnlessUndefined(a: Value, b: Value): boolean {
  try {
    return equal(a, b)
  } catch {
    return false
  }
}

const memberOf = (item: Value, key: Value): Value | undefined =>
  Array.isArray(item) && typeof key === 'number' ? item.at(key) : asDict(item).get(toKey(key))

function subelementsOf(element: Value, path: Value[], skipMissing: boolean): Value[] {
  let here = element
  for (const key of path) {
    const next = memberOf(here, key)
    if (next === undefined && skipMissing) return []
    if (next === undefined) throw new InputError(`an item has no key ${repr(key)}. Give skip_missing=true to skip it.`)
    here = next
  }
  return asList(here).map(item => tuple([element, item]))
}

export function requiredMember(item: Value, key: Value): Value {
  const member = memberOf(item, key)
  if (member === undefined) throw new InputError(`an item has no key ${repr(key)}.`)
  return member
}

/** A dictionary of the items, each under its own value for `key`. */
export function keyBy(items: Value[], key: Value, overwrite: boolean): Dict {
  const keyed: Dict = new Map()
  for (const item of items) {
    const name = requiredMember(item, key)
    if (!overwrite && keyed.has(toKey(name)))
      throw new InputError(`two items have ${repr(name)} as their ${repr(key)}.`)
    keyed.set(toKey(name), item)
  }
  return keyed
}

const membersOf = (value: Value): Value[] => (isDict(value) ? [...value.values()] : asList(value))
const OVERWRITES = new Map(Object.entries({ error: false, overwrite: true }))
const HALVES = new Map(Object.entries({ key: 0, value: 1 }))

export const DICTIONARY_FILTERS: Library = {
  items: shallow(builtin('value', itemsOf)),
  dictsort: builtin(
    'value, case_sensitive=, by=, reverse=',
    (dict, caseSensitive = false, by = 'key', reverse = false) =>
      sortedBy(itemsOf(dict), memberKey(choose(HALVES, by, 'by'), caseSensitive), truthy(reverse)),
  ),
  attr: builtin('obj, name', (object, name) => {
    const found = ownAttribute(object, asString(name))
    return found === undefined
      ? new Undefined(`object of type '${typeName(object)}' has no attribute ${repr(name)}`)
      : found
  }),
  extract: shallow(
    withEngine('item, container, morekeys=', async (engine, key, container, more = null) => {
      const keys = [key, ...(more === null ? [] : Array.isArray(more) ? more : [more])]
      return follow(engine, container, asList(await engine.deep(keys)), getItem)
    }),
  ),
  subelements: builtin('obj, subelements, skip_missing=', (elements, path, skipMissing = false) => {
    const keys = typeof path === 'string' ? path.split('.') : asList(path)
    return membersOf(elements).flatMap(element => subelementsOf(element, keys, truthy(skipMissing)))
  }),
  rekey_on_member: builtin('data, key, duplicates=', (data, key, duplicates = 'error') =>
    keyBy(membersOf(data), key, choose(OVERWRITES, duplicates, 'duplicates')),
  ),
  combine: builtin('*terms, recursive=, list_merge=', (terms, recursive = false, listMerge = 'replace') => {
    const mergeLists = choose(LIST_MERGES, listMerge, 'list_merge')
    const dicts = flatten(terms, 1, true)
    if (dicts.length === 1) return dicts[0] ?? null
    for (const dict of dicts.map(asDict)) if (!holdsOnlyData(dict)) dict.forEach(present)
    // From the right, as Ansible does: it matters where a list and another type meet under one key.
    return dicts
      .map(asDict)
      .reduceRight((overlay, base) => combine(base, overlay, truthy(recursive), mergeLists), new Map())
  }),
  dict2items: shallow(
    builtin('mydict, key_name=, value_name=', (dict, keyName = 'key', valueName = 'value') =>
      Array.from(
        asDict(dict),
        ([key, item]): Dict =>
          new Map([
            [toKey(keyName), fromKey(key)],
            [toKey(valueName), present(item)],
          ]),
      ),
    ),
    1,
  ),
  items2dict: builtin('mylist, key_name=, value_name=', (list, keyName = 'key', valueName = 'value') => {
    return new Map(asList(list).map(item => [toKey(requiredMember(item, keyName)), requiredMember(item, valueName)]))
  }),
}
