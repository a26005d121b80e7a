import { InputError } from '../values/input-error.js'

const BLANK = /\s*(?:#.*)?(?:\n|$)/y
const ASSIGNMENT =
  /[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*(?:"((?:[^"\\]|\\[^])*)"|'([^']*)'|(?!["'])(.*?))(?:(?:(?<=[\s"'])|[ \t]+)#.*|[ \t]*)(?:\n|$)/y

/** Reads the `NAME=value` lines of `oc process --param-file`. Node's own reader skips a bad line in silence. */
export function readParameterFile(source: string, file: string): Map<string, string> {
  const text = source.replaceAll('\r\n', '\n')
  const values = new Map<string, string>()
  for (let offset = 0; offset < text.length;) {
    BLANK.lastIndex = ASSIGNMENT.lastIndex = offset
    const match = BLANK.exec(text) ?? ASSIGNMENT.exec(text)
    if (!match) throw new InputError('Expected NAME=value, with any quotes closed.', { file, text, offset })
    const [whole, name, doubleQuoted, singleQuoted, bare = ''] = match
    const unescaped = doubleQuoted?.replace(/\\([nr"\\$])/g, (_, char: string) => ({ n: '\n', r: '\r' })[char] ?? char)
    if (name) values.set(name, unescaped ?? singleQuoted ?? bare)
    offset += whole.length
  }
  return values
}
