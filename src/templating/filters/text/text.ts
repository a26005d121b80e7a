import { InputError } from '../../../values/input-error.js'
import { checkSize } from '../../../values/limits.js'
import { splitLines } from '../../../values/lines.js'
import { repr, toText } from '../../../values/text.js'
import { tuple } from '../../../values/value.js'
import { slice } from '../../access.js'
import { builtin, type Library } from '../../callable.js'
import { asDict, asInteger, asString, iterate, lengthOf, truthy } from '../../convert.js'
import { SPACE, capitalize } from '../../methods/string-classes.js'
import { center, joinTexts, replace, split, strip } from '../../methods/string.js'
import { percentFormat } from '../../python/percent-format.js'
import { wrap } from '../../python/word-wrap.js'

/** Python's `pprint` of a long text. Ansible's lists and dictionaries are of types that it leaves on one line. */
function prettyText(text: string): string {
  const chunks: string[] = []
  const lines = lengthOf(repr(text)) <= 80 ? [] : splitLines(text, true)
  for (const [row, line] of lines.entries()) {
    const words = line.match(/\S*\s+|\S+/g) ?? []
    let chunk = ''
    for (const [n, word] of words.entries()) {
      const isLast = row === lines.length - 1 && n === words.length - 1
      if (chunk && lengthOf(repr(chunk + word)) > (isLast ? 78 : 79)) {
        chunks.push(chunk)
        chunk = ''
      }
      chunk += word
    }
    chunks.push(chunk)
  }
  return chunks.length > 1 ? `(${chunks.map(repr).join('\n ')})` : repr(text)
}

export const TEXT_FILTERS: Library = {
  string: builtin('value', toText),
  lower: builtin('s', value => toText(value).toLowerCase()),
  upper: builtin('s', value => toText(value).toUpperCase()),
  capitalize: builtin('s', value => capitalize(toText(value))),
  title: builtin('s', value =>
    toText(value).replace(
      new RegExp(`([^-({[<${SPACE}])([^-({[<${SPACE}]*)`, 'gu'),
      (_, first: string, rest: string) => first.toUpperCase() + rest.toLowerCase(),
    ),
  ),
  center: builtin('value, width=', (value, width = 80) => center(toText(value), asInteger(width))),
  pprint: builtin('value', value => (typeof value === 'string' ? prettyText(value) : repr(value))),
  format: builtin('value, *args, **kwargs', (value, args, kwargs) => {
    if (truthy(args) && truthy(kwargs)) throw new InputError('give arguments by position or by name, not both.')
    return percentFormat(toText(value), truthy(kwargs) ? asDict(kwargs) : tuple(iterate(args)))
  }),
  truncate: builtin(
    's, length=, killwords=, end=, leeway=',
    (value, length = 255, killWords = false, end = '...', leeway = null) => {
      const room = asInteger(length) - lengthOf(end)
      if (room < 0 || asInteger(leeway ?? 5) < 0)
        throw new InputError('the length must leave room for the ending, and the leeway cannot be negative.')
      if (lengthOf(value) <= asInteger(length) + asInteger(leeway ?? 5)) return value
      const kept = asString(slice(asString(value), [0, room]))
      return (truthy(killWords) ? kept : kept.replace(/ [^ ]*$/, '')) + asString(end)
    },
  ),
  wordcount: builtin('s', value => toText(value).match(/[\p{L}\p{N}_]+/gu)?.length ?? 0),
  wordwrap: builtin(
    's, width=, break_long_words=, wrapstring=, break_on_hyphens=',
    (value, width = 79, longWords = true, newline = null, hyphens = true) => {
      const breaks = { longWords: truthy(longWords), hyphens: truthy(hyphens) }
      const paragraphs = splitLines(asString(value)).map(line => wrap(line, asInteger(width), breaks))
      return joinTexts(
        paragraphs.flatMap(lines => (lines.length ? lines : [''])),
        asString(newline ?? '\n'),
      )
    },
  ),
  trim: builtin('value, chars=', (value, chars = null) => strip(toText(value), chars, { left: true, right: true })),
  split: builtin('value, sep=, maxsplit=', (value, separator = null, most = -1) =>
    split(asString(value), separator, asInteger(most)),
  ),
  replace: builtin('s, old, new, count=', (value, old, next, most = null) =>
    replace(toText(value), toText(old), toText(next), asInteger(most ?? -1)),
  ),
  indent: builtin('s, width=, first=, blank=', (value, width = 4, first = false, blank = false) => {
    const lines = splitLines(`${asString(value)}\n`)
    checkSize((typeof width === 'string' ? width.length : asInteger(width)) * lines.length, 'textLength')
    const margin = typeof width === 'string' ? width : ' '.repeat(Math.max(0, asInteger(width)))
    return lines.map((line, n) => ((n === 0 ? truthy(first) : line || truthy(blank)) ? margin + line : line)).join('\n')
  }),
}
