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
  if (!iconv.encodingExists(actual)) throw new InputError(`Unknown encoding '${encoding}'. Try utf-8 or latin-1.`)
  const decode = (content: Buffer): string => iconv.decode(content, actual, { stripBOM: false })
  const original = decode(bytes)
  const encode = (text: string): Buffer => {
    if (!iconv.encode(original, actual).equals(bytes))
      throw new InputError(`${name} is not valid ${encoding}, so it was left as it is. Check the argument 'encoding'.`)
    const content = iconv.encode(text, actual)
    if (decode(content) !== text)
      throw new InputError(`The new text has a character that ${encoding} lacks, so ${name} was left as it is.`)
    return content
  }
  return { text: original, encode }
}
