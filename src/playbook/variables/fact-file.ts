import { DateTime } from '../../values/datetime.js'
import { InputError } from '../../values/input-error.js'
import { readJsonValue } from '../../values/json-reader.js'
import { writeJsonValue } from '../../values/json-writer.js'
import { toText } from '../../values/text.js'
import { dictOf, isDict, type Dict, type Value } from '../../values/value.js'
import { playbookScalar } from '../../yaml/playbook-scalars.js'
import { listed } from '../model.js'

/** Since ansible-core 2.19 the facts are JSON text under this key. */
const PAYLOAD = '__payload__'
/** Marks a mapping that stands for a date, or for a value and what Ansible knows about it. */
const TYPE = '__ansible_type'
/** Beside the payload, where Ansible does not look: the texts in it that a later run must mask. */
const SECRETS = 'trueup_secrets'

export function encodeFacts(facts: Dict, legacy: boolean, secretsIn: (text: string) => string[] = () => []): string {
  if (legacy) return writeJsonValue(facts, { asciiOnly: true, indent: '    ' })
  const payload = writeJsonValue(encode(facts), { asciiOnly: true })
  const secrets = [...new Set(textsIn(facts).flatMap(secretsIn))]
  return writeJsonValue(dictOf({ [PAYLOAD]: payload, [SECRETS]: secrets.length ? secrets : undefined }))
}

function textsIn(value: Value): string[] {
  if (Array.isArray(value)) return value.flatMap(textsIn)
  return isDict(value) ? [...value.values()].flatMap(textsIn) : [toText(value)]
}

/** Nothing in the file is ever a template. `onSecret` gets each text that came from a vault, or was masked. */
export function decodeFacts(text: string, file: string, onSecret: (text: string) => void): Dict {
  const outer = readJsonValue(text, file)
  const payload = isDict(outer) && outer.get(PAYLOAD)
  if (payload) for (const secret of listed(outer.get(SECRETS))) onSecret(toText(secret))
  const facts = decode(typeof payload === 'string' ? readJsonValue(payload, file) : outer, onSecret)
  if (!isDict(facts)) throw new InputError('They are not a mapping.')
  return facts
}

function encode(value: Value): Value {
  if (!(value instanceof DateTime)) return mapMembers(value, encode)
  if (value.typeName === 'date') return dictOf({ iso8601: value.iso(), [TYPE]: 'AnsibleSerializableDate' })
  return dictOf({ iso8601: value.iso(), fold: 0, [TYPE]: 'AnsibleSerializableDateTime' })
}

function decode(value: Value, onSecret: (text: string) => void): Value {
  if (!isDict(value) || !value.has(TYPE)) return mapMembers(value, member => decode(member, onSecret))
  const type = toText(value.get(TYPE) ?? '')
  const time = toText(value.get('iso8601') ?? '')
  if (type === 'AnsibleSerializableTime') return time
  if (type.startsWith('AnsibleSerializableDate')) return playbookScalar(time)
  if (!type.startsWith('_AnsibleTagged')) throw new InputError(`They hold a ${type}, which only Ansible can read.`)
  const inner = decode(value.get('value') ?? null, onSecret)
  if (listed(value.get('tags')).some(tag => isDict(tag) && tag.get(TYPE) === 'VaultedValue')) onSecret(toText(inner))
  return inner
}

function mapMembers(value: Value, convert: (member: Value) => Value): Value {
  if (Array.isArray(value)) return value.map(convert)
  return isDict(value) ? new Map(Array.from(value, ([key, member]) => [key, convert(member)])) : value
}
