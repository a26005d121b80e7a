import { DateTime } from '../values/datetime.js'
import { Float, integer, wholeNumber, type Value } from '../values/value.js'

export const YAML_WORDS = new Map<string, Value>([
  ...['', '~', 'null', 'Null', 'NULL'].map(word => [word, null] as const),
  ...['true', 'True', 'TRUE', 'yes', 'Yes', 'YES', 'on', 'On', 'ON'].map(word => [word, true] as const),
  ...['false', 'False', 'FALSE', 'no', 'No', 'NO', 'off', 'Off', 'OFF'].map(word => [word, false] as const),
])

const INTEGER = /^[-+]?(0b_*[01][01_]*|0x_*[\da-fA-F][\da-fA-F_]*|0[0-7_]*|[1-9][\d_]*(:[0-5]?\d)*)$/
const FLOAT = /^([-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)([eE][-+]\d+)?$|^[-+]?\d[\d_]*(:[0-5]?\d)+\.[\d_]*$/
const DATE = /^(\d{4})-(\d\d)-(\d\d)$/
const TIME =
  /^(\d{4})-(\d\d?)-(\d\d?)(?:[Tt]|[ \t]+)(\d\d?):(\d\d):(\d\d)(?:\.(\d*))?(?:[ \t]*(Z|[-+]\d\d?(?::\d\d)?))?$/

/** The value of an unquoted scalar under YAML 1.1, as Ansible reads it. */
export function playbookScalar(text: string): Value {
  const word = YAML_WORDS.get(text)
  if (word !== undefined) return word
  if (!/^[-+.\d]/.test(text)) return text
  if (INTEGER.test(text)) return readInteger(text)
  if (FLOAT.test(text)) return readFloat(text)
  if (/^[-+]?\.(inf|Inf|INF)$/.test(text)) return new Float(text.startsWith('-') ? -Infinity : Infinity)
  if (/^\.(nan|NaN|NAN)$/.test(text)) return new Float(NaN)
  return readTime(text) ?? text
}

function readInteger(text: string): Value {
  const digits = text.replace(/^[-+]|_/g, '').replace(/^0(?=\d)/, '0o')
  const size = digits.split(':').reduce((total, part) => total * 60n + wholeNumber(part), 0n)
  return integer(text.startsWith('-') ? -size : size)
}

function readFloat(text: string): Value {
  const parts = text.replace(/^[-+]|_/g, '').split(':')
  const size = parts.reduce((total, part) => total * 60 + Number(part), 0)
  return new Float(text.startsWith('-') ? -size : size)
}

function readTime(text: string): DateTime | undefined {
  const match = DATE.exec(text) ?? TIME.exec(text)
  if (!match) return undefined
  const [fraction = '', zone] = match.slice(7)
  const micros = DateTime.microsOf([...match.slice(1, 7).map(Number), Number(fraction.padEnd(6, '0').slice(0, 6))])
  if (micros === undefined) return undefined
  if (match.length === 4) return new DateTime(micros, undefined, 'date')
  return new DateTime(micros, zone === undefined ? undefined : DateTime.offsetOf(zone))
}
