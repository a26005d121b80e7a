import { InputError } from '../../values/input-error.js'
import { checkSize } from '../../values/limits.js'
import { repr, toText } from '../../values/text.js'
import { Tuple, isDict, isInteger, type Value } from '../../values/value.js'
import { asDict, asInteger, asNumber, lengthOf } from '../convert.js'
import { asciiRepr, characterOf, cutTo } from './brace-format.js'
import { formatFloat } from './float-format.js'

const FIELD = /%(?:\(([^)]*)\))?([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?[hlL]?(.?)/gs
const RADIX: Record<string, number> = { d: 10, i: 10, u: 10, o: 8, x: 16, X: 16 }

/** Python's `text % values`. */
export function percentFormat(text: string, operand: Value): string {
  const values = operand instanceof Tuple ? [...operand] : [operand]
  const next = (): Value => {
    if (values.length === 0) throw new InputError('Not enough arguments for the format string.')
    return values.shift() ?? null
  }
  const named = (key: string): Value => {
    const value = asDict(operand).get(key)
    if (value === undefined) throw new InputError(`The format string needs the key '${key}'.`)
    return value
  }

  let length = 0
  const result = text.replace(
    FIELD,
    (_, key: string | undefined, flags: string, wide: string, precise: string | undefined, type: string) => {
      if (type === '%') return '%'
      const width = wide === '*' ? asInteger(next()) : Number(wide)
      const precision = precise === '*' ? asInteger(next()) : precise === undefined ? undefined : Number(precise)
      checkSize(Math.max(width, precision ?? 0), 'textLength')
      const body = convert(key === undefined ? next() : named(key), type, flags, precision)
      const gap = Math.max(0, width - lengthOf(body))
      checkSize((length += body.length + gap), 'textLength')
      if (flags.includes('-')) return body + ' '.repeat(gap)
      return flags.includes('0') && !'srac'.includes(type)
        ? body.replace(/^[-+ ]?(0[xXo])?/, lead => lead + '0'.repeat(gap))
        : ' '.repeat(gap) + body
    },
  )
  const mayGoUnused = isDict(operand) || (Array.isArray(operand) && !(operand instanceof Tuple))
  if (values.length && !mayGoUnused) throw new InputError('Not all arguments were used by the format string.')
  return result
}

function convert(value: Value, type: string, flags: string, precision: number | undefined): string {
  if (type === 's' || type === 'r' || type === 'a')
    return cutTo((type === 's' ? toText : type === 'r' ? repr : asciiRepr)(value), precision)
  if (type === 'c') return typeof value === 'string' ? value : characterOf(asInteger(value))

  const radix = RADIX[type]
  if (!radix && !/^[efg]$/i.test(type)) throw new InputError(`Unsupported format character '${type}'.`)
  if (radix && radix !== 10) asInteger(value)
  if (radix && !isInteger(value) && !Number.isFinite(asNumber(value)))
    throw new InputError(`${repr(value)} cannot be formatted as an integer.`)
  const whole = (): bigint => (isInteger(value) ? BigInt(value) : BigInt(Math.trunc(asNumber(value))))
  const signed = radix
    ? whole().toString(radix)
    : formatFloat(asNumber(value), type.toLowerCase(), precision ?? 6, flags.includes('#'))
  const sign = signed.startsWith('-') ? '-' : (['+', ' '].find(flag => flags.includes(flag)) ?? '')
  const prefix = flags.includes('#') && radix && radix !== 10 ? `0${type}` : ''
  const digits = signed.replace(/^-/, '').padStart(radix ? (precision ?? 0) : 0, '0')
  return sign + prefix + (type < 'a' ? digits.toUpperCase() : digits)
}
