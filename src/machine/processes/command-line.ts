import { InputError } from '../../values/input-error.js'

const PIECE = /([ \t\r\n]+)|'([^']*)'|"((?:[^"\\]|\\[^])*)"|\\([^])|([^ \t\r\n'"\\]+)|([^])/g

/** Splits as Python's shlex does. npm's shlex follows bash, and so gives `grep a$'b'` and `\` + newline other words. */
export function splitWords(line: string): string[] {
  const words: string[] = []
  let word: string | undefined
  for (const [, space, single, double, escaped, bare, stray] of line.matchAll(PIECE)) {
    if (stray) throw new InputError(stray === '\\' ? 'No escaped character' : 'No closing quotation')
    if (space && word !== undefined) words.push(word)
    word = space ? undefined : (word ?? '') + (single ?? double?.replace(/\\(["\\])/g, '$1') ?? escaped ?? bare)
  }
  return word === undefined ? words : [...words, word]
}
