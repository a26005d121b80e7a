// Python's surrogateescape: a byte that is not UTF-8 is held as a lone surrogate, so binary data survives as text.
import { isUtf8 } from 'node:buffer'

const ESCAPED_BYTE = /([\udc80-\udcff])/u
const SEQUENCE = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g

export const textOf = (bytes: Buffer): string =>
  isUtf8(bytes) ? bytes.toString() : bytes.toString('latin1').replace(SEQUENCE, decodeSequence)

/** Encoding as latin1 keeps a character's low byte. */
export const bytesOf = (text: string): Buffer =>
  ESCAPED_BYTE.test(text)
    ? Buffer.concat(text.split(ESCAPED_BYTE).map((part, n) => Buffer.from(part, n % 2 ? 'latin1' : 'utf8')))
    : Buffer.from(text)

export const escapeNonAsciiBytes = (latin1: string): string =>
  latin1.replace(/[\x80-\xff]/g, byte => String.fromCharCode(0xdc00 + byte.charCodeAt(0)))

function decodeSequence(sequence: string): string {
  const bytes = Buffer.from(sequence, 'latin1')
  return isUtf8(bytes) ? bytes.toString() : escapeNonAsciiBytes(sequence)
}
