import { InputError } from '../../values/input-error.js'
import { Float, integer, isInteger, type Value } from '../../values/value.js'
import { builtin, type Library } from '../callable.js'
import { asInteger, asNumber, choose } from '../convert.js'
import { calculate, floatPower } from '../python/arithmetic.js'
import { order } from '../python/compare.js'
import { toFixed } from '../python/float-format.js'
import { absolute, readFloat, readInteger } from '../python/number-reading.js'
import { TimeDelta } from '../python/time-delta.js'

/** Python's `round`: a tie goes to the even digit, and an integer stays one. */
export function round(value: Value, places: number): Value {
  const number = asNumber(value)
  if (value instanceof Float && (places >= 0 || !Number.isFinite(number)))
    return new Float(Number.isFinite(number) ? Number(toFixed(number, Math.min(places, 100))) : number)
  const unit = calculate('**', 10, Math.max(0, -places))
  const [count, rest] = [calculate('//', value, unit), calculate('%', value, unit)]
  const goesUp = order(calculate('*', rest, 2), unit) || asNumber(calculate('%', count, 2))
  return calculate('*', calculate('+', count, Number(goesUp > 0)), unit)
}

const towards =
  (direction: (value: number) => number) =>
  (value: Value, places: number): Value =>
    new Float((direction(asNumber(value) * 10 ** places) + 0) / 10 ** places)

const ROUNDINGS = new Map(Object.entries({ common: round, ceil: towards(Math.ceil), floor: towards(Math.floor) }))

function real(result: number): Float {
  if (!Number.isFinite(result)) throw new InputError('the result is not a real number, or is too large.')
  return new Float(result)
}

export const NUMBER_FILTERS: Library = {
  abs: builtin('x', value => (value instanceof TimeDelta ? new TimeDelta(Math.abs(value.micros)) : absolute(value))),
  round: builtin('value, precision=, method=', (value, places = 0, method = 'common') =>
    choose(ROUNDINGS, method, 'method')(value, asInteger(places)),
  ),
  log: builtin('x, base=', (value, given = new Float(Math.E)) => {
    const [number, base] = [asNumber(value), asNumber(given)]
    return real(base === 10 ? Math.log10(number) : base > 0 ? Math.log(number) / Math.log(base) : NaN)
  }),
  pow: builtin('x, y', (value, power) => real(floatPower(asNumber(value), asNumber(power)))),
  root: builtin('x, base=', (value, base = 2) =>
    real(base === 2 ? Math.sqrt(asNumber(value)) : asNumber(value) ** (1 / (readFloat(base) ?? NaN))),
  ),
  int: builtin('value, default=, base=', (value, fallback = 0, base = 10) => {
    const exact = isInteger(value)
      ? value
      : typeof value === 'string' && typeof base === 'number'
        ? readInteger(value, base)
        : undefined
    const number = readFloat(value) ?? NaN
    return exact ?? (Number.isFinite(number) ? integer(BigInt(Math.trunc(number))) : fallback)
  }),
  float: builtin('value, default=', (value, fallback = new Float(0)) => {
    const number = readFloat(value)
    return number === undefined ? fallback : new Float(number)
  }),
}
