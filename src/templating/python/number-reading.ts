import { Float, MOST_DIGITS, integer, type Value } from '../../values/value.js'
import { asNumber, isNumber, wrongType } from '../convert.js'

const DECIMAL = /^[-+]?(\d+(_\d+)*\.?(\d+(_\d+)*)?|\.\d+(_\d+)*)(e[-+]?\d+(_\d+)*)?$/i
const PREFIXES: Record<string, number> = { '0b': 2, '0o': 8, '0x': 16 }

/** Python reads the digits of any script. Unicode lays each script's out in runs of ten, from zero. */
const plainDigits = (text: string): string =>
  text.trim().replace(/(?!\d)\p{Nd}/gu, digit => {
    let before = 0
    while (/\p{Nd}/u.test(String.fromCodePoint((digit.codePointAt(0) ?? 0) - before - 1))) before++
    return String(before % 10)
  })

/** Python's `float()`; undefined where that fails. */
export function readFloat(value: Value): number | undefined {
  if (typeof value !== 'string') return isNumber(value) ? asNumber(value) : undefined
  const text = plainDigits(value)
  if (/^[-+]?(inf(inity)?|nan)$/i.test(text))
    return /nan/i.test(text) ? NaN : text.startsWith('-') ? -Infinity : Infinity
  return DECIMAL.test(text) ? Number(text.replaceAll('_', '')) : undefined
}

/** Python's `int(text, base)`; undefined where that fails. */
export function readInteger(text: string, wanted: number): Value | undefined {
  if (text.trim().length > 3 * MOST_DIGITS) return undefined
  const [, sign, body = ''] = /^([-+]?)([\da-z]+(?:_[\da-z]+)*)$/.exec(plainDigits(text).toLowerCase()) ?? []
  const implied = PREFIXES[body.slice(0, 2)]
  const base = wanted || (implied ?? 10)
  const digits = [...body.slice(implied === base ? 2 : 0).replaceAll('_', '')].map(digit => parseInt(digit, 36))
  if (digits.length === 0 || digits.length > MOST_DIGITS || digits.some(digit => digit >= base)) return undefined
  const size = digits.reduce((total, digit) => total * BigInt(base) + BigInt(digit), 0n)
  return integer(sign === '-' ? -size : size)
}

export function absolute(value: Value): Value {
  if (value instanceof Float) return new Float(Math.abs(value.value))
  if (!isNumber(value)) return wrongType(value, 'a number')
  return integer(BigInt(value) < 0n ? -BigInt(value) : BigInt(value))
}
