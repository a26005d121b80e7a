import { InputError } from '../../values/input-error.js'
import { checkSize } from '../../values/limits.js'
import { didRemove, willAdd } from '../../values/size.js'
import { repr } from '../../values/text.js'
import type { Value } from '../../values/value.js'
import { builtin, type Library } from '../callable.js'
import { asInteger, iterate, truthy } from '../convert.js'
import type { Callable } from '../engine.js'
import { equal, sortedBy } from '../python/compare.js'

/** A method that changes its list and returns nothing. */
const changing = (signature: string, change: (list: Value[], ...values: Value[]) => unknown): Callable =>
  builtin(`self, ${signature}`, (self, ...values) => {
    change(iterate(self), ...values)
    return null
  })

function indexOf(list: Value[], item: Value, start = 0, end = list.length): number {
  const found = list.slice(start, end).findIndex(each => equal(each, item))
  if (found < 0) throw new InputError(`${repr(item)} is not in the list.`)
  return found + (start < 0 ? Math.max(0, list.length + start) : start)
}

export const TUPLE_METHODS: Library = {
  count: builtin('self, item', (self, item) => iterate(self).filter(each => equal(each, item)).length),
  index: builtin('self, item, start=, end=', (self, item, start = 0, end = iterate(self).length) =>
    indexOf(iterate(self), item, asInteger(start), asInteger(end)),
  ),
}

export const LIST_METHODS: Library = {
  ...TUPLE_METHODS,
  copy: builtin('self', self => [...iterate(self)]),
  append: changing('item', (list, item) => {
    willAdd(list, [item])
    list.push(item)
  }),
  extend: changing('items', (list, items) => {
    const added = [...iterate(items)]
    checkSize(list.length + added.length, 'items')
    willAdd(list, added)
    for (const item of added) list.push(item)
  }),
  insert: changing('index, item', (list, index, item) => {
    willAdd(list, [item])
    list.splice(asInteger(index), 0, item)
  }),
  remove: changing('item', (list, item) => didRemove(list, list.splice(indexOf(list, item), 1))),
  clear: changing('', list => didRemove(list, list.splice(0))),
  reverse: changing('', list => list.reverse()),
  sort: changing('*, reverse=', (list, reverse = false) =>
    Object.assign(list, sortedBy(list, undefined, truthy(reverse))),
  ),
  pop: builtin('self, index=', (self, index = -1) => {
    const item = iterate(self).at(asInteger(index))
    if (item === undefined) throw new InputError(`the list has no item ${repr(index)}.`)
    didRemove(iterate(self), iterate(self).splice(asInteger(index), 1))
    return item
  }),
}
