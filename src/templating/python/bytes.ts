import { InputError } from '../../values/input-error.js'
import { bytesOf, escapeNonAsciiBytes, textOf } from '../../values/python/surrogate-escape.js'
import { repr, toText } from '../../values/text.js'
import { Opaque, type Value } from '../../values/value.js'
import { builtin } from '../callable.js'
import { asString } from '../convert.js'

/** Python's `bytes`, as `text.encode()` gives them: good for decoding, hashing and base64. */
export class Bytes extends Opaque {
  readonly typeName = 'bytes'

  constructor(readonly content: Buffer) {
    super()
  }

  override get isEmpty(): boolean {
    return this.content.length === 0
  }

  override attribute(name: string): Value | undefined {
    if (name === 'hex') return builtin('', () => this.content.toString('hex'))
    if (name === 'decode') return builtin('encoding=, errors=', encoding => decode(this.content, encoding))
    return undefined
  }

  override plain(): string {
    return decode(this.content)
  }

  override repr(): string {
    return this.toString()
  }

  override toString(): string {
    return `b${repr(this.content.toString('latin1')).replace(/[\xa1-\xff]/g, char => `\\x${char.charCodeAt(0).toString(16)}`)}`
  }
}

const CODECS = ['utf8', 'utf16', 'utf16le', 'utf16be', 'latin1', 'ascii'] as const
const ALIASES = new Map([
  ['iso88591', 'latin1'],
  ['usascii', 'ascii'],
])

function codecOf(encoding: Value): (typeof CODECS)[number] {
  const name = asString(encoding).toLowerCase().replace(/[-_ ]/g, '')
  const codec = CODECS.find(each => each === (ALIASES.get(name) ?? name))
  if (!codec) throw new InputError(`the encoding '${toText(encoding)}' is not supported. Use ${CODECS.join(', ')}.`)
  return codec
}

export function encode(value: Value, encoding: Value = 'utf8', errors: Value = 'strict'): Buffer {
  if (value instanceof Bytes) return value.content
  const [text, codec] = [toText(value), codecOf(encoding)]
  if (codec === 'utf8') return bytesOf(text)
  if (codec === 'utf16be') return Buffer.from(text, 'utf16le').swap16()
  if (codec === 'utf16' || codec === 'utf16le')
    return Buffer.from(codec === 'utf16' ? `\ufeff${text}` : text, 'utf16le')
  const narrowed = text.replace(codec === 'ascii' ? /\P{ASCII}/gu : /[\u0100-\u{10ffff}]/gu, char => {
    if (errors === 'ignore' || errors === 'replace') return errors === 'ignore' ? '' : '?'
    throw new InputError(`${codec} cannot hold ${repr(char)}.`)
  })
  return Buffer.from(narrowed, 'latin1')
}

export function decode(content: Buffer, encoding: Value = 'utf8'): string {
  const codec = codecOf(encoding)
  if (codec === 'latin1') return content.toString(codec)
  if (codec.startsWith('utf16')) {
    const isBigEndian = codec === 'utf16be' || (codec === 'utf16' && content[0] === 0xfe && content[1] === 0xff)
    const text = (isBigEndian ? Buffer.from(content).swap16() : content).toString('utf16le')
    return codec === 'utf16' ? text.replace(/^\ufeff/, '') : text
  }
  return codec === 'utf8' ? textOf(content) : escapeNonAsciiBytes(content.toString('latin1'))
}
