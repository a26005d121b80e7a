import { InputError } from '../../values/input-error.js'
import { didRemove, willAdd } from '../../values/size.js'
import { repr } from '../../values/text.js'
import { fromKey, isDict, toKey, tuple, type Dict, type Key, type Value } from '../../values/value.js'
import { builtin, shallow, type Library } from '../callable.js'
import { asDict, iterate } from '../convert.js'

export const itemsOf = (dict: Value): Value[] => Array.from(asDict(dict), ([key, item]) => tuple([fromKey(key), item]))

/** Python's `dict()`: a dictionary or a list of pairs, then keywords. */
export function toDict(sources: Value, keywords: Value): Dict {
  const pairs = iterate(sources).flatMap(source => (isDict(source) ? [...source] : iterate(source).map(toPair)))
  return new Map([...pairs, ...asDict(keywords)])
}

export function toPair(item: Value): [Key, Value] {
  const [key, value, ...rest] = iterate(item)
  if (key === undefined || value === undefined || rest.length)
    throw new InputError('each item must be a pair of key and value.')
  return [toKey(key), value]
}

function put(dict: Dict, key: Key, item: Value): void {
  const old = dict.get(key)
  if (old === item) return
  willAdd(dict, [item])
  if (old !== undefined) didRemove(dict, [old])
  dict.set(key, item)
}

function remove(dict: Dict, key: Key): void {
  const old = dict.get(key)
  if (old !== undefined) didRemove(dict, [old])
  dict.delete(key)
}

export const DICT_METHODS: Library = {
  update: builtin('self, *sources, **keywords', (self, sources, keywords) => {
    for (const [key, item] of toDict(sources, keywords)) put(asDict(self), key, item)
    return null
  }),
  setdefault: builtin('self, key, default=', (self, key, fallback = null) => {
    if (!asDict(self).has(toKey(key))) put(asDict(self), toKey(key), fallback)
    return asDict(self).get(toKey(key)) ?? null
  }),
  popitem: builtin('self', self => {
    const [key, item] = [...asDict(self)].at(-1) ?? []
    if (key === undefined) throw new InputError('the dictionary is empty.')
    remove(asDict(self), key)
    return tuple([fromKey(key), item ?? null])
  }),
  clear: builtin('self', self => {
    for (const key of asDict(self).keys()) remove(asDict(self), key)
    return null
  }),
  fromkeys: builtin(
    'self, keys, value=',
    (_, keys, item = null) => new Map(iterate(keys).map(key => [toKey(key), item])),
  ),
  keys: builtin('self', iterate),
  values: builtin('self', self => [...asDict(self).values()]),
  items: builtin('self', itemsOf),
  copy: builtin('self', self => new Map(asDict(self))),
  get: shallow(
    builtin('self, key, default=', (self, key, fallback = null) => {
      const found = asDict(self).get(toKey(key))
      return found === undefined ? fallback : found
    }),
  ),
  pop: builtin('self, key, default=', (self, key, fallback?: Value) => {
    const found = asDict(self).has(toKey(key)) ? asDict(self).get(toKey(key)) : fallback
    if (found === undefined) throw new InputError(`there is no key ${repr(key)}.`)
    remove(asDict(self), toKey(key))
    return found
  }),
}
