import { writeJsonValue } from '../../values/json-writer.js'
import { bounded } from '../../values/size.js'
import { writeToml } from '../../values/toml-writer.js'
import { Encrypted, Template, dictOf, isDict, looksLikeTemplate, type Dict, type Value } from '../../values/value.js'
import { Tagged, writeYaml } from '../../yaml/writer.js'

export type InventoryFormat = 'json' | 'yaml' | 'toml'

export function writeInventory(listing: Dict, format: InventoryFormat): string {
  const written = asWritten(listing, format) as Dict
  if (format === 'toml') return writeToml(written)
  return format === 'yaml'
    ? writeYaml(written, { flow: false })
    : writeJsonValue(written, { sortKeys: true, indent: '    ' })
}

/** Read again as an inventory, a template is still one, a vault value is still encrypted, and other text is still data. */
export function asWritten(whole: Value, format: InventoryFormat | 'text'): Value {
  const marked = (kind: 'vault' | 'unsafe', text: string): Value => {
    if (format === 'text') return text
    if (format === 'yaml') return new Tagged(`!${kind}`, text, kind === 'vault' ? '|' : '')
    return dictOf({ [`__ansible_${kind}`]: text })
  }
  const convert = (value: Value): Value => {
    if (value instanceof Template) return value.text
    if (value instanceof Encrypted) return marked('vault', value.ciphertext)
    if (typeof value === 'string') return looksLikeTemplate(value) ? marked('unsafe', value) : value
    if (Array.isArray(value)) return value.map(convert)
    return isDict(value) ? new Map(Array.from(value, ([key, item]) => [key, convert(item)])) : value
  }
  return convert(bounded(whole))
}
