import { DateTime } from '../../values/datetime.js'
import { InputError } from '../../values/input-error.js'
import { unicodeEscape } from '../../values/json-writer.js'
import { floatText } from '../../values/text.js'
import { Float, isDict, typeName, type Dict, type Key, type Value } from '../../values/value.js'

/** Writes TOML in the layout of Python's tomli-w. */
export const writeToml = (table: Dict): string => sectionsOf(table, []).join('\n')

function sectionsOf(table: Dict, path: Key[]): string[] {
  const plain = [...table].filter(([, value]) => !isDict(value))
  const lines = plain.map(([key, value]) => `${keyText(key)} = ${valueText(value, [...path, key], '')}\n`)
  // A table that holds only tables needs no heading.
  if (path.length && (lines.length || !table.size)) lines.unshift(`[${path.map(keyText).join('.')}]\n`)
  const inner = [...table].flatMap(([key, value]) => (isDict(value) ? sectionsOf(value, [...path, key]) : []))
  return lines.length ? [lines.join(''), ...inner] : inner
}

const quoted = (text: string): string => JSON.stringify(text).replaceAll('\x7f', unicodeEscape)

const keyText = (key: Key): string => (/^[\w-]+$/.test(String(key)) ? String(key) : quoted(String(key)))

function valueText(value: Value, path: Key[], margin: string): string {
  if (typeof value === 'string') return quoted(value)
  if (typeof value !== 'object' || value instanceof DateTime) return value.toString()
  if (value instanceof Float) return floatText(value.value)
  if (Array.isArray(value)) {
    const items = value.map(item => `${margin}    ${valueText(item, path, `${margin}    `)},\n`)
    return items.length ? `[\n${items.join('')}${margin}]` : '[]'
  }
  if (isDict(value)) {
    const pairs = Array.from(value, ([key, item]) => `${keyText(key)} = ${valueText(item, [...path, key], margin)}`)
    return pairs.length ? `{ ${pairs.join(', ')} }` : '{}'
  }
  throw new InputError(`TOML cannot hold the ${typeName(value)} at ${path.join('.')}. Use JSON or YAML.`)
}
