import { InputError } from '../../values/input-error.js'
import { checkSize } from '../../values/limits.js'
import { charactersOf } from '../../values/pieces.js'
import { floatText, hexEscape, repr, toText } from '../../values/text.js'
import { Float, type Dict, type Value } from '../../values/value.js'
import { asNumber, isNumber, wrongType } from '../convert.js'
import { pad } from '../methods/string.js'
import { formatFloat } from './float-format.js'

const FIELD = /\{\{|\}\}|\{((?:\[[^\]]*\]|[^{}!:[])*)(?:!(.))?(?::((?:[^{}]|\{[^{}]*\})*))?\}|[{}]/gs
const SPEC = /^(?:(.)?([<>=^]))?([-+ ])?(#)?(0)?(\d*)([,_])?(?:\.(\d+))?([bcdeEfFgGnosxX%])?$/su
const RADIX = new Map(Object.entries({ d: 10, n: 10, b: 2, o: 8, x: 16, X: 16 }))

export interface FormatSources {
  args: Value[]
  kwargs: Dict
  /** Reads `.name` (an attribute) or `[key]`. */
  member(object: Value, key: string | number, isAttribute: boolean): Value
  /** Formats a value that has rules of its own, such as a date. */
  custom(value: Value, spec: string): string | undefined
}

export const asciiRepr = (value: Value): string => repr(value).replace(/\P{ASCII}/gu, hexEscape)
export const cutTo = (text: string, length: number | undefined): string =>
  length === undefined ? text : charactersOf(text).slice(0, length).join('')
const CONVERSIONS = new Map(Object.entries({ s: toText, r: repr, a: asciiRepr }))

export function characterOf(code: number): string {
  if (code < 0 || code > 0x10ffff) throw new InputError(`no character has the code ${code}.`)
  return String.fromCodePoint(code)
}

/** Python's `str.format`. */
export function braceFormat(template: string, sources: FormatSources): string {
  let [automatic, isNumbered, length] = [0, false, 0]

  const find = (field: string): Value => {
    const [name = ''] = /^[^.[]*/.exec(field) ?? []
    const isPosition = /^\d*$/.test(name)
    isNumbered ||= isPosition && name !== ''
    let value = isPosition ? sources.args[name ? Number(name) : automatic++] : sources.kwargs.get(name)
    if (isNumbered && automatic) throw new InputError('number every {} of the format string, or none.')
    if (value === undefined) throw new InputError(`there is no argument for {${field}}.`)
    for (const [, attribute, key = ''] of field.slice(name.length).matchAll(/\.([^.[]*)|\[([^\]]*)\]/g))
      value = sources.member(value, attribute ?? (/^\d+$/.test(key) ? Number(key) : key), attribute !== undefined)
    return value
  }

  const fill = (text: string): string =>
    text.replace(FIELD, (whole, field?: string, conversion?: string, nested: string = '') => {
      if (whole.length === 1) throw new InputError(`the format string has a lone '${whole}'. Write it twice.`)
      if (field === undefined) return whole.charAt(0)
      const convert = conversion === undefined ? (same: Value): Value => same : CONVERSIONS.get(conversion)
      if (!convert) throw new InputError(`there is no conversion !${conversion}.`)
      const [value, spec] = [convert(find(field)), fill(nested)]
      const result = spec ? (sources.custom(value, spec) ?? formatValue(value, spec)) : toText(value)
      checkSize((length += result.length), 'textLength')
      return result
    })
  return fill(template)
}

function formatValue(value: Value, spec: string): string {
  const match = SPEC.exec(spec)
  const [, filler, side, sign, alternate, zero, wide, separator, precise, type = ''] = match ?? []
  const [width, precision] = [Number(wide), precise === undefined ? undefined : Number(precise)]
  const fill = filler ?? zero ?? ' '
  const invalid = (): InputError => new InputError(`the format '${spec}' does not suit ${repr(value)}.`)
  const align = (text: string, usual: string): string =>
    pad(text, width, fill, gap => ((side ?? usual) === '<' ? 0 : side === '^' ? gap >> 1 : gap))
  if (!match) throw invalid()
  checkSize(Math.max(width, precision ?? 0), 'textLength')

  if (typeof value === 'string') {
    if (sign || alternate || separator || side === '=' || (type && type !== 's')) throw invalid()
    return align(cutTo(value, precision), '<')
  }
  if (!isNumber(value)) return wrongType(value, `text or a number for the format '${spec}'`)
  const radix = value instanceof Float ? undefined : RADIX.get(type || 'd')
  if (type === 'c' && !(value instanceof Float)) return align(characterOf(Number(value)), '>')
  if (separator === ',' && radix && radix !== 10) throw invalid()
  if (radix ? precision !== undefined : !/^[efgn%]?$/i.test(type)) throw invalid()

  const signed =
    radix && !(value instanceof Float)
      ? BigInt(value).toString(radix)
      : floatBody(asNumber(value), type.toLowerCase(), precision, Boolean(alternate))
  const lead =
    (signed.startsWith('-') ? '-' : (sign?.replace('-', '') ?? '')) +
    (alternate && radix && radix !== 10 ? `0${type}` : '')
  const [, whole = '', rest = ''] = (radix ? /^-?(.*)()/ : /^-?(\d*)(.*)/).exec(signed) ?? []
  const padsInside = (side ?? (zero && '=')) === '='
  const least = padsInside && fill === '0' ? width - lead.length - rest.length : 0
  const digits = (separator && whole ? group(whole, separator, radix && radix !== 10 ? 4 : 3, least) : whole) + rest
  const body = /[A-Z]/.test(type) ? digits.toUpperCase() : digits
  return padsInside ? lead + pad(body, width - lead.length, fill, gap => gap) : align(lead + body, '>')
}

function floatBody(value: number, type: string, precision: number | undefined, alternate: boolean): string {
  if (type === '%') return `${formatFloat(value * 100, 'f', precision ?? 6, alternate)}%`
  if (type) return formatFloat(value, type === 'n' ? 'g' : type, precision ?? 6, alternate)
  if (precision === undefined) return floatText(value).replace(/^-?\d(?=e)/, alternate ? '$&.' : '$&')
  // With no type there is always a digit after the point, so the exponent comes one place sooner than for `g`.
  const text = formatFloat(value, 'g', precision, alternate)
  if (!/^-?\d+\.?$/.test(text)) return text
  if (value === 0 ? precision > 1 : text.replace('-', '').length < precision) return `${text}.0`
  const scientific = formatFloat(value, 'e', Math.max(0, precision - 1), alternate)
  return alternate ? scientific : scientific.replace(/\.?0*e(?<=\.\d*e)/, 'e')
}

/** Zeros that pad a number to `least` characters are grouped with it. */
function group(digits: string, separator: string, size: number, least: number): string {
  const padded = digits.padStart(least - Math.floor((least - 1) / (size + 1)), '0')
  const first = padded.length % size || size
  return padded.slice(0, first) + padded.slice(first).replace(new RegExp(`.{${size}}`, 'g'), `${separator}$&`)
}
