import { DateTime } from '../../values/datetime.js'
import { InputError } from '../../values/input-error.js'
import { LimitError, checkSize } from '../../values/limits.js'
import { bounded, joined } from '../../values/size.js'
import { Float, Tuple, integer, isInteger, tuple, type Value } from '../../values/value.js'
import { asNumber, isNumber } from '../convert.js'
import type { Arithmetic } from '../syntax/tree.js'
import { mismatch } from './compare.js'
import { percentFormat } from './percent-format.js'
import { TimeDelta } from './time-delta.js'

const VERBS = {
  '+': 'add',
  '-': 'subtract',
  '*': 'multiply',
  '/': 'divide',
  '//': 'divide',
  '%': 'divide',
  '**': 'raise',
}
const MAX_INTEGER_BITS = 100_000

/** Python's binary operators. */
export function calculate(operator: Arithmetic, a: Value, b: Value): Value {
  if (isNumber(a) && isNumber(b)) {
    const divides = operator === '/' || operator === '//' || operator === '%'
    if (divides && asNumber(b) === 0) throw new InputError('Division by zero.')
    const exact = !(
      a instanceof Float ||
      b instanceof Float ||
      operator === '/' ||
      (operator === '**' && asNumber(b) < 0)
    )
    return exact
      ? integer(onIntegers(operator, BigInt(a), BigInt(b)))
      : new Float(onFloats(operator, asNumber(a), asNumber(b)))
  }
  if (operator === '%' && typeof a === 'string') return percentFormat(a, b)
  const result = operator === '+' ? join(a, b) : operator === '*' ? (repeat(a, b) ?? repeat(b, a)) : undefined
  const value = result ?? onTimes(operator, a, b)
  if (value === undefined) throw mismatch(VERBS[operator], a, b)
  return value
}

function onIntegers(operator: Arithmetic, a: bigint, b: bigint): bigint {
  if (operator === '+') return a + b
  if (operator === '-') return a - b
  if (operator === '*' || operator === '**') {
    const bits = (n: bigint): number => (n >= -1n && n <= 1n ? 0 : n.toString(16).length * 4)
    if ((operator === '*' ? bits(a) + bits(b) : bits(a) * Number(b)) > MAX_INTEGER_BITS)
      throw new LimitError(`The number is too large: it has more than ${MAX_INTEGER_BITS} bits.`)
    return operator === '*' ? a * b : a ** b
  }
  const remainder = ((a % b) + b) % b
  return operator === '%' ? remainder : (a - remainder) / b
}

function onFloats(operator: Arithmetic, a: number, b: number): number {
  if (operator === '+') return a + b
  if (operator === '-') return a - b
  if (operator === '*') return a * b
  if (operator === '/') return a / b
  if (operator === '**') return floatPower(a, b)
  const remainder = a % b && a % b < 0 !== b < 0 ? (a % b) + b : a % b
  return operator === '%' ? remainder || (b < 0 ? -0 : 0) : Math.round((a - remainder) / b)
}

/** V8's `**` can miss by a unit in the last place, as in 10 ** -5, so whole powers of whole numbers are made exactly. */
export function floatPower(base: number, power: number): number {
  if (!Number.isSafeInteger(base) || !Number.isInteger(power) || Math.abs(power) > 300) return base ** power
  const exact = BigInt(base) ** BigInt(Math.abs(power))
  return power >= 0 ? Number(exact) : base === 10 ? Number(`1e${power}`) : 1 / Number(exact)
}

function join(a: Value, b: Value): Value | undefined {
  if (typeof a === 'string' && typeof b === 'string') {
    checkSize(a.length + b.length, 'textLength')
    return a + b
  }
  if (!Array.isArray(a) || !Array.isArray(b)) return undefined
  checkSize(a.length + b.length, 'items')
  return a instanceof Tuple && b instanceof Tuple ? tuple([...a, ...b]) : joined([...a, ...b], a, b)
}

function repeat(what: Value, times: Value): Value | undefined {
  if ((!isInteger(times) && typeof times !== 'boolean') || (typeof what !== 'string' && !Array.isArray(what)))
    return undefined
  const count = what.length ? Math.max(0, Number(times)) : 0
  checkSize(what.length * count, typeof what === 'string' ? 'textLength' : 'items')
  if (typeof what === 'string') return what.repeat(count)
  const items = bounded(Array.from({ length: count }, () => what).flat())
  return what instanceof Tuple ? tuple(items) : items
}

function onTimes(operator: Arithmetic, a: Value, b: Value): Value | undefined {
  if (a instanceof TimeDelta && b instanceof TimeDelta && (operator === '/' || operator === '//'))
    return calculate(operator, a.micros, b.micros)
  if (a instanceof TimeDelta && isNumber(b) && (operator === '*' || operator === '/' || operator === '//'))
    return new TimeDelta(Math.round(asNumber(calculate(operator, a.micros, b))))
  if (a instanceof TimeDelta && b instanceof DateTime && operator === '+') return onTimes(operator, b, a)
  if (isNumber(a) && b instanceof TimeDelta && operator === '*') return onTimes(operator, b, a)
  if (operator !== '+' && operator !== '-') return undefined
  if (b instanceof TimeDelta) {
    const shift = operator === '+' ? b.micros : -b.micros
    if (a instanceof DateTime) return new DateTime(a.micros + shift, a.offset, a.typeName)
    return a instanceof TimeDelta ? new TimeDelta(a.micros + shift) : undefined
  }
  if (operator === '+' || !(a instanceof DateTime && b instanceof DateTime)) return undefined
  if ((a.offset === undefined) !== (b.offset === undefined))
    throw new InputError('Cannot subtract times of which only one has a time zone.')
  return new TimeDelta(a.micros - b.micros - ((a.offset ?? 0) - (b.offset ?? 0)) * 60e6)
}
