import { InputError } from '../../values/input-error.js'
import { repr } from '../../values/text.js'
import { fromKey, toKey, tuple, type Value } from '../../values/value.js'
import { builtin, type Library } from '../callable.js'
import { asDict, iterate } from '../convert.js'

export const itemsOf = (dict: Value): Value[] => Array.from(asDict(dict), ([key, item]) => tuple([fromKey(key), item]))

export const DICT_METHODS: Library = {
  keys: builtin('self', iterate),
  values: builtin('self', self => [...asDict(self).values()]),
  items: builtin('self', itemsOf),
  copy: builtin('self', self => new Map(asDict(self))),
  get: builtin('self, key, default=', (self, key, fallback = null) => {
    const found = asDict(self).get(toKey(key))
    return found === undefined ? fallback : found
  }),
  pop: builtin('self, key, default=', (self, key, fallback?: Value) => {
    const found = asDict(self).has(toKey(key)) ? asDict(self).get(toKey(key)) : fallback
    if (found === undefined) throw new InputError(`there is no key ${repr(key)}.`)
    asDict(self).delete(toKey(key))
    return found
  }),
}
