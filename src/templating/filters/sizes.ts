import { InputError } from '../../values/input-error.js'
import { toText } from '../../values/text.js'
import { integer, type Value } from '../../values/value.js'
import { builtin, type Library } from '../callable.js'
import { asNumber, asString, truthy, wrongType } from '../convert.js'
import { toFixed } from '../python/float-format.js'
import { readFloat } from '../python/number-reading.js'

const LETTERS = [...'BKMGTPEZY']
const PREFIXES = ['', 'kilo', 'mega', 'giga', 'tera', 'peta', 'exa', 'zeta', 'yotta']

/** The power of the base to show a size in. */
const powerFor = (size: number, base: number): number =>
  Math.max(
    0,
    LETTERS.findLastIndex((_, power) => size >= base ** power),
  )

export function humanToBytes(size: Value, defaultUnit: Value = null, isBits: Value = false): Value {
  const [, number, written] = /^(\d*\.?\d+)(?:\s*([A-Za-z]+))?\s*$/.exec(toText(size)) ?? []
  const unit = written ?? asString(defaultUnit ?? 'B')
  const letter = unit.charAt(0).toUpperCase()
  const power = LETTERS.indexOf(letter)
  const [symbol, word] = truthy(isBits) ? ['b', 'bit'] : ['B', 'byte']
  const isUnit =
    unit.length === 1 || (power > 0 && unit === letter + symbol) || unit.toLowerCase() === PREFIXES[power] + word
  if (number === undefined || power < 0 || !isUnit)
    throw new InputError(`cannot read '${toText(size)}' as a size. Write it like 10, 1.5K or 2M${symbol}.`)
  return integer(BigInt(toFixed(Number(number) * 1024 ** power, 0)))
}

export const SIZE_FILTERS: Library = {
  human_to_bytes: builtin('size, default_unit=, isbits=', humanToBytes),
  human_readable: builtin('size, isbits=, unit=', (value, isBits = false, unit = null) => {
    const size = asNumber(value)
    const power = unit === null ? powerFor(size, 1024) : Math.max(0, LETTERS.indexOf(asString(unit).toUpperCase()))
    const word = truthy(isBits) ? 'bits' : 'Bytes'
    return `${toFixed(size / 1024 ** power, 2)} ${power ? LETTERS[power] + word.charAt(0) : word}`
  }),
  filesizeformat: builtin('value, binary=', (value, binary = false) => {
    const size = readFloat(value) ?? wrongType(value, 'a number')
    const base = truthy(binary) ? 1024 : 1000
    const power = powerFor(size, base)
    if (power === 0) return size === 1 ? '1 Byte' : `${Math.trunc(size)} Bytes`
    const unit = truthy(binary) ? `${LETTERS[power]}iB` : `${LETTERS[power]}B`.replace('K', 'k')
    return `${toFixed(size / base ** power, 1)} ${unit}`
  }),
}
