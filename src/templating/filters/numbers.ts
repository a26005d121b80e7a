import { Float, integer, isInteger } from '../../values/value.js'
import { builtin, type Library } from '../callable.js'
import { asInteger } from '../convert.js'
import { readFloat, readInteger } from '../number-reading.js'

export const NUMBER_FILTERS: Library = {
  int: builtin('value, default=, base=', (value, fallback = 0, base = 10) => {
    const exact = isInteger(value) ? value : typeof value === 'string' ? readInteger(value, asInteger(base)) : undefined
    const number = readFloat(value) ?? NaN
    return exact ?? (Number.isFinite(number) ? integer(BigInt(Math.trunc(number))) : fallback)
  }),
  float: builtin('value, default=', (value, fallback = new Float(0)) => {
    const number = readFloat(value)
    return number === undefined ? fallback : new Float(number)
  }),
}
