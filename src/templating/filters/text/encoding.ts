import { createHash, getHashes, hash } from 'node:crypto'
import { InputError } from '../../../values/input-error.js'
import { toText } from '../../../values/text.js'
import type { Value } from '../../../values/value.js'
import { builtin, type Library } from '../../callable.js'
import { asString, truthy } from '../../convert.js'
import { decode, encode } from '../../python/bytes.js'

const ANSIBLE_NAMESPACE = '361e6d51-faec-444a-9079-341386da8e2e'
/** Asking OpenSSL for its list takes some milliseconds. */
const USUAL_HASHES = ['md5', 'sha1', 'sha256', 'sha512']
const OPENSSL_NAMES = new Map([
  ['blake2b', 'blake2b512'],
  ['blake2s', 'blake2s256'],
])

function digest(value: Value, algorithm: string): string {
  const name = OPENSSL_NAMES.get(algorithm) ?? algorithm.toLowerCase().replace('_', '-').replace(/^sha-/, 'sha')
  if (!USUAL_HASHES.includes(name) && !getHashes().includes(name))
    throw new InputError(`there is no hash '${algorithm}'. Try sha256, sha1 or md5.`)
  return hash(name, encode(value))
}

/** Python skips what is not of the alphabet, and insists on the padding. */
function fromBase64(text: string, urlSafe: boolean): Buffer {
  const kept = text.replace(urlSafe ? /[^\w+/=-]/g : /[^A-Za-z\d+/=]/g, '')
  let digits = ''
  for (const [, run = '', padding = ''] of kept.matchAll(/([^=]+)(=*)/g)) {
    digits += run
    if (digits.length % 4 >= 2 && (digits.length % 4) + padding.length >= 4) return Buffer.from(digits, 'base64')
  }
  if (digits.length % 4) throw new InputError('the text is not base64: its length or its padding is wrong.')
  return Buffer.from(digits, 'base64')
}

function uuid5(name: string, namespace: string): string {
  const hex = namespace.replace(/urn:|uuid:|[{}-]/g, '')
  if (!/^[\da-f]{32}$/i.test(hex)) throw new InputError(`the namespace '${namespace}' is not a UUID.`)
  const bytes = createHash('sha1').update(hex, 'hex').update(name).digest()
  bytes.writeUInt8((bytes.readUInt8(6) & 0x0f) | 0x50, 6)
  bytes.writeUInt8((bytes.readUInt8(8) & 0x3f) | 0x80, 8)
  return bytes.toString('hex', 0, 16).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')
}

export const ENCODING_FILTERS: Library = {
  b64encode: builtin('string, encoding=, urlsafe=', (value, encoding, urlSafe = false) => {
    const text = encode(value, encoding).toString('base64')
    return truthy(urlSafe) ? text.replaceAll('+', '-').replaceAll('/', '_') : text
  }),
  b64decode: builtin('string, encoding=, urlsafe=', (value, encoding, urlSafe = false) =>
    decode(fromBase64(encode(value).toString('latin1'), truthy(urlSafe)), encoding),
  ),
  hash: builtin('data, hashtype=', (value, algorithm = 'sha1') => digest(value, asString(algorithm))),
  md5: builtin('data', value => digest(value, 'md5')),
  sha1: builtin('data', value => digest(value, 'sha1')),
  checksum: builtin('data', value => digest(value, 'sha1')),
  to_uuid: builtin('string, namespace=', (value, namespace = ANSIBLE_NAMESPACE) =>
    uuid5(toText(value), asString(namespace)),
  ),
  quote: builtin('a', value => {
    const text = toText(value ?? '')
    return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'"'"'`)}'`
  }),
}
