import { writeJsonValue } from '../../values/json-writer.js'
import { bounded } from '../../values/size.js'
import { Encrypted, Template, dictOf, isDict, looksLikeTemplate, type Dict, type Value } from '../../values/value.js'
import { Tagged, writeYaml } from '../../yaml/writer.js'
import type { Sources } from '../sources.js'
import { writeToml } from './toml-writer.js'

export type InventoryFormat = 'json' | 'yaml' | 'toml'

export function writeInventory(listing: Dict, format: InventoryFormat, sources: Sources): string {
  const written = asWritten(listing, format, sources) as Dict
  if (format === 'toml') return writeToml(written)
  return format === 'yaml'
    ? writeYaml(written, { flow: false })
    : writeJsonValue(written, { sortKeys: true, indent: '    ' })
}

/** Read again as an inventory, a template is still one, a vault value is still encrypted, and other text is still data. */
export function asWritten(whole: Value, format: InventoryFormat | 'text', sources: Sources): Value {
  const marked = (kind: 'vault' | 'unsafe', text: string): Value => {
    if (format === 'text') return text
    if (format === 'yaml') return new Tagged(`!${kind}`, text, kind === 'vault' ? '|' : '')
    return dictOf({ [`__ansible_${kind}`]: text })
  }
  // A plain YAML reader refuses the tag, so there it is written only where it matters.
  const isUnsafe = (text: string): boolean =>
    looksLikeTemplate(text) || (format === 'json' && sources.isMarkedUnsafe(text))
  const convert = (value: Value): Value => {
    if (value instanceof Template) return value.text
    if (value instanceof Encrypted && format === 'text') return sources.passwords.length ? value.decrypt() : '!vault'
    if (value instanceof Encrypted) return marked('vault', value.ciphertext)
    if (typeof value === 'string') return isUnsafe(value) ? marked('unsafe', value) : value
    if (Array.isArray(value)) return value.map(convert)
    return isDict(value) ? new Map(Array.from(value, ([key, item]) => [key, convert(item)])) : value
  }
  return convert(bounded(whole))
}
