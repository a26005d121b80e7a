import { InputError } from '../../values/input-error.js'
import { checkSize } from '../../values/limits.js'
import { splitLines } from '../../values/lines.js'
import { charactersOf, isNarrow, splitAt } from '../../values/pieces.js'
import { repr } from '../../values/text.js'
import { Tuple, isDict, toKey, tuple, type Dict, type Value } from '../../values/value.js'
import { builtin, type Library } from '../callable.js'
import { asDict, asInteger, asString, iterate, lengthOf, truthy } from '../convert.js'
import type { Callable } from '../engine.js'
import { Bytes, encode } from '../python/bytes.js'
import { SPACE, STRING_CLASS_METHODS } from './string-classes.js'

const IS_SPACE = new RegExp(`[${SPACE}]`)
const WORD = new RegExp(`[^${SPACE}]+`, 'g')

export function strip(text: string, chars: Value, sides: { left: boolean; right: boolean }): string {
  const letters = chars === null || isNarrow(text) ? text : charactersOf(text)
  const isDropped = (letter = ''): boolean =>
    chars === null ? IS_SPACE.test(letter) : asString(chars).includes(letter)
  let [start, end] = [0, letters.length]
  if (sides.left) while (start < end && isDropped(letters[start])) start++
  if (sides.right) while (start < end && isDropped(letters[end - 1])) end--
  return typeof letters === 'string' ? letters.slice(start, end) : letters.slice(start, end).join('')
}

export function split(text: string, separator: Value, most: number): string[] {
  if (separator === '') throw new InputError('the separator cannot be empty.')
  if (separator !== null) {
    const parts = splitAt(text, asString(separator))
    return most < 0 || most >= parts.length
      ? parts
      : [...parts.slice(0, most), parts.slice(most).join(asString(separator))]
  }
  const words: string[] = []
  for (const { 0: word, index } of text.matchAll(WORD)) {
    if (words.length === most) return [...words, text.slice(index)]
    checkSize(words.push(word), 'pieces')
  }
  return words
}

export const reversed = (text: string): string => charactersOf(text).reverse().join('')

const splitFromRight = (text: string, separator: Value, most: number): string[] =>
  split(reversed(text), separator === null ? null : reversed(asString(separator)), most)
    .map(reversed)
    .reverse()

export function replace(text: string, old: string, replacement: string, most: number): string {
  const parts = old ? splitAt(text, old) : ['', ...charactersOf(text), '']
  const count = most < 0 ? parts.length - 1 : Math.min(most, parts.length - 1)
  checkSize(text.length + count * replacement.length, 'textLength')
  return [parts.slice(0, count + 1).join(replacement), ...parts.slice(count + 1)].join(old)
}

export function joinTexts(texts: string[], separator: string): string {
  checkSize(
    texts.reduce((total, text) => total + text.length + separator.length, 0),
    'textLength',
  )
  return texts.join(separator)
}

/** `share` says how much of the gap goes on the left. */
export function pad(text: string, width: number, fill: string, share: (gap: number) => number): string {
  if (lengthOf(fill) !== 1) throw new InputError('the fill must be one character.')
  checkSize(width, 'textLength')
  const gap = Math.max(0, width - lengthOf(text))
  return fill.repeat(share(gap)) + text + fill.repeat(gap - share(gap))
}

export const center = (text: string, width: number, fill = ' '): string =>
  pad(text, width, fill, gap => (gap >> 1) + (gap & width & 1))

const stripper = (left: boolean, right: boolean): Callable =>
  builtin('self, chars=', (self, chars = null) => strip(asString(self), chars, { left, right }))

/** A method that looks within `self[start:end]`. Where that lies outside the text, the part is undefined. */
const within = (run: (part: string | undefined, sought: Value, start: number) => Value): Callable =>
  builtin('self, sub, start=, end=', (self, sought, from = null, to = null) => {
    if (from === null && to === null) return run(asString(self), sought, 0)
    const letters = charactersOf(asString(self))
    const place = (given: Value): number => Math.max(0, asInteger(given) + (asInteger(given) < 0 ? letters.length : 0))
    const [start, end] = [place(from ?? 0), Math.min(letters.length, place(to ?? letters.length))]
    return run(start > end ? undefined : letters.slice(start, end).join(''), sought, start)
  })

const finder = (method: 'indexOf' | 'lastIndexOf', mustFind: boolean): Callable =>
  within((part, sought, start) => {
    const at = part?.[method](asString(sought)) ?? -1
    if (at < 0 && mustFind) throw new InputError(`the text does not hold ${repr(sought)}.`)
    return at < 0 ? -1 : start + lengthOf(part?.slice(0, at) ?? '')
  })

const affixTest = (method: 'startsWith' | 'endsWith'): Callable =>
  within((part, given) => (given instanceof Tuple ? given : [given]).some(each => part?.[method](asString(each))))

const partition = (fromRight: boolean): Callable =>
  builtin('self, sep', (self, separator) => {
    const [first = '', second] = (fromRight ? splitFromRight : split)(asString(self), asString(separator), 1)
    return tuple(second !== undefined ? [first, separator, second] : fromRight ? ['', '', first] : [first, '', ''])
  })

const justifier = (share: (gap: number) => number): Callable =>
  builtin('self, width, fillchar=', (self, width, fill = ' ') =>
    pad(asString(self), asInteger(width), asString(fill), share),
  )

function expandTabs(line: string, size: number): string {
  return line.replace(/([^\t]*)(\t|$)/g, (_, before: string, tab: string) =>
    tab && size > 0 ? before + ' '.repeat(size - (lengthOf(before) % size)) : before,
  )
}

const codeOf = (char: Value): Value => (typeof char === 'string' ? (char.codePointAt(0) ?? 0) : char)

function translationTable(from: Value, to: Value, removed: Value): Dict {
  if (isDict(from)) return new Map(Array.from(from, ([key, item]) => [toKey(codeOf(key)), item]))
  if (lengthOf(from) !== lengthOf(to)) throw new InputError('the first two arguments must be equally long.')
  const targets = iterate(to).map(codeOf)
  return new Map([...iterate(from), ...iterate(removed)].map((char, n) => [toKey(codeOf(char)), targets[n] ?? null]))
}

function translate(char: string, table: Dict): string {
  const target = table.get(toKey(codeOf(char)))
  return target === undefined
    ? char
    : typeof target === 'number'
      ? String.fromCodePoint(target)
      : asString(target ?? '')
}

export const STRING_METHODS: Library = {
  ...STRING_CLASS_METHODS,
  strip: stripper(true, true),
  lstrip: stripper(true, false),
  rstrip: stripper(false, true),
  split: builtin('self, sep=, maxsplit=', (self, separator = null, most = -1) =>
    split(asString(self), separator, asInteger(most)),
  ),
  rsplit: builtin('self, sep=, maxsplit=', (self, separator = null, most = -1) =>
    splitFromRight(asString(self), separator, asInteger(most)),
  ),
  splitlines: builtin('self, keepends=', (self, keepEnds = false) => splitLines(asString(self), truthy(keepEnds))),
  partition: partition(false),
  rpartition: partition(true),
  join: builtin('self, items', (self, items) => joinTexts(iterate(items).map(asString), asString(self))),
  replace: builtin('self, old, new, count=', (self, old, next, most = -1) =>
    replace(asString(self), asString(old), asString(next), asInteger(most)),
  ),
  startswith: affixTest('startsWith'),
  endswith: affixTest('endsWith'),
  find: finder('indexOf', false),
  rfind: finder('lastIndexOf', false),
  index: finder('indexOf', true),
  rindex: finder('lastIndexOf', true),
  count: within((part, sought) =>
    part === undefined ? 0 : sought === '' ? lengthOf(part) + 1 : splitAt(part, asString(sought)).length - 1,
  ),
  removeprefix: builtin('self, prefix', (self, prefix) =>
    asString(self).startsWith(asString(prefix)) ? asString(self).slice(asString(prefix).length) : self,
  ),
  removesuffix: builtin('self, suffix', (self, suffix) =>
    suffix !== '' && asString(self).endsWith(asString(suffix))
      ? asString(self).slice(0, -asString(suffix).length)
      : self,
  ),
  ljust: justifier(() => 0),
  rjust: justifier(gap => gap),
  center: builtin('self, width, fillchar=', (self, width, fill = ' ') =>
    center(asString(self), asInteger(width), asString(fill)),
  ),
  zfill: builtin('self, width', (self, width) => {
    const [sign = ''] = /^[-+]/.exec(asString(self)) ?? []
    return sign + pad(asString(self).slice(sign.length), asInteger(width) - sign.length, '0', gap => gap)
  }),
  expandtabs: builtin('self, tabsize=', (self, size = 8) => {
    checkSize(splitAt(asString(self), '\t').length * asInteger(size), 'textLength')
    return asString(self).replace(/[^\r\n]+/g, line => expandTabs(line, asInteger(size)))
  }),
  maketrans: builtin('self, x, y=, z=', (_, from, to = null, removed = '') => translationTable(from, to, removed)),
  translate: builtin('self, table', (self, table) =>
    joinTexts(
      charactersOf(asString(self)).map(char => translate(char, asDict(table))),
      '',
    ),
  ),
  encode: builtin('self, encoding=, errors=', (self, encoding, errors) => new Bytes(encode(self, encoding, errors))),
}
