import { builtin, type Library } from '../callable.js'
import { equal } from '../compare.js'
import { iterate } from '../convert.js'

export const LIST_METHODS: Library = {
  append: builtin('self, item', (self, item) => {
    iterate(self).push(item)
    return null
  }),
  copy: builtin('self', self => [...iterate(self)]),
  count: builtin('self, item', (self, item) => iterate(self).filter(each => equal(each, item)).length),
}
