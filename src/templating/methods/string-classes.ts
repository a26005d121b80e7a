import { charactersOf } from '../../values/pieces.js'
import { builtin, type Library } from '../callable.js'
import { asString } from '../convert.js'
import type { Callable } from '../engine.js'

/** What Python counts as white space, for use inside a character class. */
export const SPACE = String.raw`\t-\r\x1c-\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000`

export const isLower = (text: string): boolean => /\p{Lowercase}/u.test(text) && !/[\p{Uppercase}\p{Lt}]/u.test(text)
export const isUpper = (text: string): boolean => /\p{Uppercase}/u.test(text) && !/[\p{Lowercase}\p{Lt}]/u.test(text)

export function capitalize(text: string): string {
  const [first = ''] = text
  const [initial = '', ...rest] = first.toUpperCase()
  return initial + rest.join('').toLowerCase() + text.toLowerCase().slice(first.toLowerCase().length)
}

const title = (text: string): string => text.replace(/\p{Cased}+/gu, capitalize)
const swapCase = (char: string): string => (isUpper(char) ? char.toLowerCase() : char.toUpperCase())

const ofText = (run: (text: string) => string | boolean): Callable => builtin('self', self => run(asString(self)))
/** Compiled on use, since Unicode's classes are slow to build. */
const matches = (pattern: string): Callable => ofText(text => new RegExp(`^${pattern}$`, 'u').test(text))

/** The methods that depend on the kind or the case of each character. */
export const STRING_CLASS_METHODS: Library = {
  lower: ofText(text => text.toLowerCase()),
  upper: ofText(text => text.toUpperCase()),
  casefold: ofText(text =>
    charactersOf(text)
      .map(char => char.toUpperCase().toLowerCase())
      .join(''),
  ),
  swapcase: ofText(text => charactersOf(text).map(swapCase).join('')),
  capitalize: ofText(capitalize),
  title: ofText(title),
  islower: ofText(isLower),
  isupper: ofText(isUpper),
  istitle: ofText(text => /\p{Cased}/u.test(text) && title(text) === text),
  isalpha: matches('\\p{L}+'),
  isalnum: matches('[\\p{L}\\p{N}]+'),
  isdecimal: matches('\\p{Nd}+'),
  isdigit: matches('[\\p{Nd}²³¹⁰⁴-⁹₀-₉①-⑨]+'),
  isnumeric: matches('[\\p{N}〇零一二三四五六七八九十百千万]+'),
  isspace: matches(`[${SPACE}]+`),
  isascii: matches('\\p{ASCII}*'),
  isprintable: matches('(?: |[^\\p{C}\\p{Z}])*'),
  isidentifier: matches('[\\p{XID_Start}_]\\p{XID_Continue}*'),
}
