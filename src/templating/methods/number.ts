import { isInteger } from '../../values/value.js'
import { builtin, type Library } from '../callable.js'
import { asInteger, asNumber } from '../convert.js'

export const NUMBER_METHODS: Library = {
  is_integer: builtin('self', self => Number.isInteger(asNumber(self))),
  bit_length: builtin(
    'self',
    self => (isInteger(self) ? self : asInteger(self)).toString(2).replace(/^[-0]/, '').length,
  ),
}
