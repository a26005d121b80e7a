import { InputError } from '../../../values/input-error.js'

const BLANK = /\s*(?:#.*)?(?:\n|$)/y
const NAME = /[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*[=:][ \t]*/y

/** The forms of a value, each up to the end of its line. The first that fits is taken. */
const VALUES = [
  /"(?<quoted>[^"\\]*(?:\\[^][^"\\]*)*)"[ \t]*(?:#.*)?(?:\n|$)/y,
  /'(?<quoted>[^'\\]*(?:\\[^][^'\\]*)*)'[ \t]*(?:#.*)?(?:\n|$)/y,
  // As in oc, quotes inside quotes need no escape, and text after the closing quote makes both quotes text.
  /(["'])(?<quoted>.*?)\1(?:[ \t]+#.*|[ \t]*)(?:\n|$)/y,
  /(?!"[^"\n]*(?:\n|$)|'[^'\n]*(?:\n|$))(?<bare>.*?)(?:(?<=\s)#.*)?(?:\n|$)/y,
]

/** Reads the `NAME=value` lines of `oc process --param-file`. Node's own reader skips a bad line in silence. */
export function readParameterFile(source: string, file: string): Map<string, string> {
  const text = source.replace(/\r\n?/g, '\n')
  const values = new Map<string, string>()
  let offset = 0
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = offset
    const match = pattern.exec(text)
    if (match) offset = pattern.lastIndex
    return match
  }
  while (offset < text.length) {
    if (take(BLANK)) continue
    const line = { file, text, offset }
    const name = take(NAME)?.[1]
    const value = VALUES.reduce<RegExpExecArray | null>((found, form) => found ?? take(form), null)?.groups
    if (!name || !value) throw new InputError('Expected NAME=value, with any quotes closed.', line)
    values.set(name, value.bare?.trimEnd() ?? unescaped(value.quoted ?? ''))
  }
  return values
}

/** oc reads escapes in either kind of quotes. It also drops the backslash of `\d`, which we keep. */
const unescaped = (quoted: string): string =>
  quoted.replace(/\\([nr]|[^\w\s])/g, (_, char: string) => ({ n: '\n', r: '\r' })[char] ?? char)
