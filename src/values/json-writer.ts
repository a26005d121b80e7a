import { InputError } from './input-error.js'
import { jsonKey } from './json.js'
import { floatText } from './text.js'
import { Float, Opaque, Template, Undefined, isDict, typeName, type Key, type Value } from './value.js'

export interface JsonStyle {
  indent?: string
  sortKeys?: boolean
  asciiOnly?: boolean
  separators?: [item: string, key: string]
}

/** Writes JSON as Python's `json.dumps` does, which is what users' checksums and Ansible's output depend on. */
export function writeJsonValue(value: Value, style: JsonStyle = {}): string {
  const [comma, colon] = style.separators ?? [style.indent === undefined ? ', ' : ',', ': ']
  const quote = (text: string): string =>
    style.asciiOnly ? escapeNonAscii(JSON.stringify(text)) : JSON.stringify(text)

  const write = (item: Value, margin: string): string => {
    if (typeof item === 'string') return quote(item)
    if (item === null || typeof item !== 'object') return String(item)
    if (item instanceof Float) return Number.isFinite(item.value) ? floatText(item.value) : String(item.value)
    if (item instanceof Template) return quote(item.text)
    if (item instanceof Undefined) return item.raise()

    const inner = margin && margin + style.indent
    const wrap = (open: string, parts: string[], close: string): string =>
      parts.length ? open + inner + parts.join(comma + inner) + margin + close : open + close
    if (Array.isArray(item)) {
      const parts = item.map(each => write(each, inner))
      return wrap('[', parts, ']')
    }
    if (isDict(item)) {
      const entries = style.sortKeys ? [...item].sort(([a], [b]) => compareKeys(a, b)) : [...item]
      const parts = entries.map(([key, each]) => quote(jsonKey(key)) + colon + write(each, inner))
      return wrap('{', parts, '}')
    }
    const plain = item instanceof Opaque ? item.plain() : undefined
    if (plain === undefined) throw new InputError(`A ${typeName(item)} cannot be written as JSON.`)
    return write(plain, margin)
  }
  return write(value, style.indent === undefined ? '' : '\n')
}

function compareKeys(a: Key, b: Key): number {
  if (typeof a === 'number' && typeof b === 'number') return a - b
  return String(a) < String(b) ? -1 : Number(String(a) > String(b))
}

export const unicodeEscape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`

export const escapeNonAscii = (text: string): string => text.replace(/[\u007f-\uffff]/g, unicodeEscape)
