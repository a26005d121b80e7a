import type { Random } from '../../templating/python/random.js'

export const LOWER = 'abcdefghijklmnopqrstuvwxyz'
export const DIGITS = '0123456789'
export const LETTERS = LOWER + LOWER.toUpperCase()
export const PUNCTUATION = '!"#$%&\'()*+,-./:;<=>?@[\\]^_`{|}~'
const WHITE_SPACE = ' \t\n\r\v\f'

/** The constants of Python's `string`. */
export const ALPHABETS = new Map([
  ['ascii_letters', LETTERS],
  ['ascii_lowercase', LOWER],
  ['ascii_uppercase', LOWER.toUpperCase()],
  ['digits', DIGITS],
  ['hexdigits', `${DIGITS}abcdefABCDEF`],
  ['octdigits', '01234567'],
  ['punctuation', PUNCTUATION],
  ['whitespace', WHITE_SPACE],
  ['printable', DIGITS + LETTERS + PUNCTUATION + WHITE_SPACE],
])

export const pick = (characters: string[], length: number, random: Random): string =>
  Array.from({ length }, () => random.choice(characters)).join('')
