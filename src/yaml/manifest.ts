import { InputError } from '../values/input-error.js'
import { unicodeEscape } from '../values/json-writer.js'
import { jsonKey, stringifyJson, toJson, type Json } from '../values/json.js'
import { Float, MOST_DIGITS, integer, toKey, type Value } from '../values/value.js'
import { buildDocuments, type Dialect, type Scalar } from './build.js'
import { readJsonStream } from './json-stream.js'
import { YAML_WORDS } from './playbook-scalars.js'
import { standardTagged } from './standard-tags.js'

/** kubectl also takes a single letter for a boolean. */
const WORDS = new Map<string, Value>([...YAML_WORDS, ['y', true], ['Y', true], ['n', false], ['N', false]])

/** Reads manifests and OpenShift templates as kubectl does: YAML, or a stream of JSON objects. Empty documents are dropped. */
export function readManifests(text: string, file: string): Json[] {
  // kubectl reads by lines and ends each one, which shows in a block scalar at the end of the file.
  const ended = text.endsWith('\n') ? text : `${text}\n`
  return (readJsonStream(text, file) ?? buildDocuments(ended, file, KUBECTL))
    .filter(document => document !== null)
    .map(toJson)
}

const KUBECTL: Dialect = {
  mergeOverwrites: true,
  scalar: readScalar,
  key(scalar) {
    const key = toKey(readScalar(scalar))
    if (key === null) throw new InputError('A key cannot be null. Put it in quotes.', scalar.location)
    return jsonKey(key)
  },
}

function readScalar(scalar: Scalar): Value {
  if (scalar.tag) return scalar.tag === '!!null' ? null : (standardTagged(scalar, resolve) ?? scalar.text)
  if (!scalar.plain) return scalar.text
  if (/^[-+]?\.(inf|Inf|INF)$|^\.(nan|NaN|NAN)$/.test(scalar.text)) {
    throw new InputError(`A manifest cannot hold the number ${scalar.text}. Put it in quotes.`, scalar.location)
  }
  return resolve(scalar.text)
}

function resolve(text: string): Value {
  const word = WORDS.get(text)
  if (word !== undefined) return word
  if (!/^[-+.\d]/.test(text) || text.length > MOST_DIGITS) return text

  const digits = text.replaceAll('_', '')
  if (/^[-+]?(0x[\da-f]+|0b[01]+|0o?[0-7]+|0|[1-9]\d*)$/i.test(digits)) {
    const size = BigInt(digits.replace(/^[-+]/, '').replace(/^0(?=\d)/, '0o'))
    if (size < 2n ** 64n) return integer(digits.startsWith('-') ? -size : size)
  }
  const isFloat = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i.test(digits) && Number.isFinite(Number(digits))
  return isFloat ? new Float(Number(digits)) : text
}

/** JSON for a reader of YAML, which forbids or folds some characters that JSON leaves bare. */
export function jsonAsYaml(value: Json): string {
  return `${stringifyJson(value).replace(/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, unicodeEscape)}\n`
}
