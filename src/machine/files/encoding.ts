import { spawnSync } from 'node:child_process'
import { InputError } from '../../values/input-error.js'
import { bytesOf, textOf } from '../../values/python/surrogate-escape.js'

export interface DecodedText {
  /** Without its byte order mark. */
  text: string
  /** Other text in the same form. Throws if that would lose a character or a byte. */
  encode(text: string): Buffer
}

const BOM = '\ufeff'
/** UTF-32's little-endian mark begins with UTF-16's, so it comes first. */
const WIDE_MARKS = { fffe0000: 'utf32le', '0000feff': 'utf32be', fffe: 'utf16le', feff: 'utf16be' }
/** Python's names that iconv-lite does not know, and those whose mark is written here and not by it. */
const ALIASES = new Map(
  Object.entries({ utf8sig: 'utf8', u8: 'utf8', utf16: 'utf16le', utf32: 'utf32le', latin: 'latin1' }),
)
const MARKED = ['utf8sig', 'utf16', 'utf32']

/** Reads bytes in an encoding that is named as Python names it. `name` is the file's, for messages. */
export async function decodeFile(bytes: Buffer, encoding: string, name: string): Promise<DecodedText> {
  const asked = encoding.toLowerCase().replace(/[^a-z\d]/g, '')
  const marked = Object.entries(WIDE_MARKS).find(([mark]) => bytes.toString('hex', 0, 4).startsWith(mark))?.[1]
  const actual = (asked.startsWith('utf') ? marked : undefined) ?? ALIASES.get(asked) ?? asked
  const decoded =
    actual === 'utf8' ? { text: textOf(bytes), encode: bytesOf } : await fromOther(bytes, actual, encoding, name)
  const mark = decoded.text.startsWith(BOM) || (bytes.length === 0 && MARKED.includes(asked)) ? BOM : ''
  return { text: decoded.text.slice(mark.length), encode: text => decoded.encode(mark + text) }
}

async function fromOther(bytes: Buffer, actual: string, encoding: string, name: string): Promise<DecodedText> {
  const { default: iconv } = await import('iconv-lite')
  const codec: Codec | undefined = iconv.encodingExists(actual)
    ? {
        decode: content => iconv.decode(content, actual, { stripBOM: false }),
        encode: text => iconv.encode(text, actual),
      }
    : systemCodePage(actual)
  if (!codec) throw new InputError(`Unknown encoding '${encoding}'. Try utf-8 or latin-1.`)
  const { decode } = codec
  const original = decode(bytes)
  const encode = (text: string): Buffer => {
    if (!codec.encode(original).equals(bytes))
      throw new InputError(`${name} is not valid ${encoding}, so it was left as it is. Check the argument 'encoding'.`)
    const content = codec.encode(text)
    if (decode(content) !== text)
      throw new InputError(`The new text has a character that ${encoding} lacks, so ${name} was left as it is.`)
    return content
  }
  return { text: original, encode }
}

interface Codec {
  decode: (bytes: Buffer) => string
  encode: (text: string) => Buffer
}

/** iconv-lite lacks the EBCDIC code pages, such as cp273. The system's iconv tells what each of their 256 bytes means. */
function systemCodePage(name: string): Codec | undefined {
  const number = /^(?:cp|ibm)(\d+)$/.exec(name)?.[1]
  if (!number) return undefined
  const input = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte))
  const { status, stdout } = spawnSync('iconv', ['-f', `IBM${number}`, '-t', 'UTF-8'], { input, timeout: 10_000 })
  const table = status === 0 ? stdout.toString() : ''
  if (table.length !== 256) return undefined
  return {
    decode: bytes => Array.from(bytes, byte => table[byte]).join(''),
    encode: text => Buffer.from(text.split('').map(character => table.indexOf(character))),
  }
}
