import { pack, unpack, type Packed } from '../../../python/values.js'
import { Encrypted, Template, fromKey, isDict, toKey, tuple, type Value } from '../../../values/value.js'
import type { Sources } from '../../sources.js'

// Variables as a file has them: a template is not rendered, and a `!vault` value is not decrypted.

export function packWritten(value: Value): Packed {
  if (value instanceof Template) return ['trusted', value.text]
  if (value instanceof Encrypted) return ['vault', value.ciphertext]
  if (Array.isArray(value)) return ['list', value.map(packWritten)]
  if (!isDict(value)) return pack(value)
  return ['dict', Array.from(value, ([key, item]) => [pack(fromKey(key)), packWritten(item)])]
}

/** Only text that Ansible holds to be the user's own becomes a template. */
export function unpackWritten(packed: Packed, sources: Sources): Value {
  if (!Array.isArray(packed)) return packed
  switch (packed[0]) {
    case 'trusted':
      return sources.author(packed[1])
    case 'vault':
      return sources.parseYaml(`!vault ${JSON.stringify(packed[1])}`, "a Python plugin's vault value")
    case 'list':
      return packed[1].map(item => unpackWritten(item, sources))
    case 'tuple':
      return tuple(packed[1].map(item => unpackWritten(item, sources)))
    case 'dict':
      return new Map(packed[1].map(([key, item]) => [toKey(unpack(key)), unpackWritten(item, sources)]))
    default:
      return unpack(packed)
  }
}
