import { createHash } from 'node:crypto'
import isEmpty from 'lodash/isEmpty.js'
import { InputError } from './input-error.js'
import { writeJsonValue } from './json-writer.js'
import { fromJson, textAt, type Json, type JsonObject } from './json.js'

/** Stand-ins for the vowels, and for the digits that read as vowels, so that no hash spells a word. */
const STAND_INS: Record<string, string> = { 0: 'g', 1: 'h', 3: 'k', a: 'm', e: 't' }

/**
 * The suffix for a ConfigMap's or a Secret's name. Workloads refer to it, so for an object with `data` alone it must be
 * kubernetes.core's, which takes no account of other content.
 */
export function configHash(object: JsonObject): string {
  const { kind, data = '', type = '' } = object
  if (kind !== 'ConfigMap' && kind !== 'Secret')
    throw new InputError('Only a ConfigMap or a Secret has a hashed name. Check the kind.')
  const name = textAt(object, 'metadata', 'name') ?? ''
  const prefix = textAt(object, 'metadata', 'generateName')
  const fields: [string, Json][] = [
    ['data', data],
    ['kind', kind],
    !name && prefix ? ['generateName', prefix] : ['name', name],
  ]
  if (kind === 'Secret') fields.push(['type', type])
  for (const key of ['binaryData', 'stringData']) if (!isEmpty(object[key])) fields.push([key, object[key] ?? null])
  const written = fields.map(
    ([key, value]) =>
      `"${key}":${writeJsonValue(fromJson(value), { sortKeys: true, asciiOnly: true, separators: [',', ':'] })}`,
  )
  const digest = createHash('sha256')
    .update(`{${written.join(',')}}`)
    .digest('hex')
  return digest.slice(0, 10).replace(/./g, digit => STAND_INS[digit] ?? digit)
}
