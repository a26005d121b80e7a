import { bounded } from './size.js'
import { Computed, Float, Opaque, Template, Tuple, Undefined, fromKey, isDict, type Value } from './value.js'

/** Python's `str()`. */
export function toText(value: Value): string {
  if (typeof value === 'string') return value
  if (value instanceof Opaque) return value.toString()
  return value instanceof Template ? value.text : repr(value)
}

/** Python's `repr()`. */
export const repr = (value: Value): string => represent(bounded(value))

function represent(value: Value): string {
  if (value === null) return 'None'
  if (typeof value === 'boolean') return value ? 'True' : 'False'
  if (typeof value === 'string') return quote(value)
  if (typeof value !== 'object') return String(value)
  if (value instanceof Float) return floatText(value.value)
  if (value instanceof Undefined) return value.raise()
  if (value instanceof Template) return quote(value.text)
  if (value instanceof Computed) return '<computed>'
  if (value instanceof Tuple) return `(${value.map(represent).join(', ')}${value.length === 1 ? ',' : ''})`
  if (Array.isArray(value)) return `[${value.map(represent).join(', ')}]`
  if (isDict(value))
    return `{${[...value].map(([key, item]) => `${represent(fromKey(key))}: ${represent(item)}`).join(', ')}}`
  return value.repr() ?? repr(value.plain() ?? value.toString())
}

export function floatText(value: number): string {
  if (Number.isNaN(value)) return 'nan'
  if (!Number.isFinite(value)) return value > 0 ? 'inf' : '-inf'
  if (Object.is(value, -0)) return '-0.0'
  const size = Math.abs(value)
  if (size !== 0 && (size < 1e-4 || size >= 1e16)) return value.toExponential().replace(/e([+-])(\d)$/, 'e$10$2')
  return Number.isInteger(value) ? `${value}.0` : String(value)
}

const ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t', '\\': '\\\\' }

function quote(text: string): string {
  const mark = text.includes("'") && !text.includes('"') ? '"' : "'"
  const escaped = text.replace(/[\\'\p{C}\p{Z}]/gu, char => {
    if (char === ' ') return char
    if (char === "'") return mark === "'" ? "\\'" : char
    return ESCAPES[char] ?? hexEscape(char)
  })
  return mark + escaped + mark
}

export function hexEscape(char: string): string {
  const code = char.codePointAt(0) ?? 0
  const [letter, width] = code < 0x100 ? ['x', 2] : code < 0x10000 ? ['u', 4] : ['U', 8]
  return `\\${letter}${code.toString(16).padStart(width, '0')}`
}

const TRUE_WORDS = new Set(['y', 'yes', 'on', '1', 'true', 't', '1.0'])
const FALSE_WORDS = new Set(['n', 'no', 'off', '0', 'false', 'f', '0.0'])

/** A boolean as Ansible's arguments, keywords and settings spell one. */
export function parseBoolean(value: Value): boolean | undefined {
  const word = toText(value).trim().toLowerCase()
  return TRUE_WORDS.has(word) ? true : FALSE_WORDS.has(word) ? false : undefined
}
