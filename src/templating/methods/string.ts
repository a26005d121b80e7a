import { InputError } from '../../values/input-error.js'
import type { Value } from '../../values/value.js'
import { builtin, type Library } from '../callable.js'
import { asInteger, asString, checkSize, iterate } from '../convert.js'

export function strip(text: string, chars: Value, sides: { left: boolean; right: boolean }): string {
  const letters = [...text]
  const isKept = (letter: string): boolean =>
    chars === null ? letter.trim() !== '' : !asString(chars).includes(letter)
  const first = letters.findIndex(isKept)
  return first < 0
    ? ''
    : letters.slice(sides.left ? first : 0, sides.right ? letters.findLastIndex(isKept) + 1 : undefined).join('')
}

export function split(text: string, separator: Value, most: number): string[] {
  if (separator === '') throw new InputError('the separator cannot be empty.')
  if (separator !== null) {
    const parts = text.split(asString(separator))
    return most < 0 || most >= parts.length
      ? parts
      : [...parts.slice(0, most), parts.slice(most).join(asString(separator))]
  }
  const words = [...text.matchAll(/\S+/g)]
  const rest = most < 0 ? undefined : words[most]
  return [...words.slice(0, rest ? most : undefined).map(([word]) => word), ...(rest ? [text.slice(rest.index)] : [])]
}

export function replace(text: string, old: string, replacement: string, most: number): string {
  const parts = old ? text.split(old) : ['', ...text, '']
  const count = most < 0 ? parts.length - 1 : Math.min(most, parts.length - 1)
  checkSize(text.length + count * replacement.length, 'textLength')
  return [parts.slice(0, count + 1).join(replacement), ...parts.slice(count + 1)].join(old)
}

const stripper = (left: boolean, right: boolean): Library[string] =>
  builtin('self, chars=', (self, chars = null) => strip(asString(self), chars, { left, right }))

const affixes = (given: Value): string[] => (Array.isArray(given) ? given : [given]).map(asString)

export const STRING_METHODS: Library = {
  lower: builtin('self', self => asString(self).toLowerCase()),
  upper: builtin('self', self => asString(self).toUpperCase()),
  strip: stripper(true, true),
  lstrip: stripper(true, false),
  rstrip: stripper(false, true),
  split: builtin('self, sep=, maxsplit=', (self, separator = null, most = -1) =>
    split(asString(self), separator, asInteger(most)),
  ),
  join: builtin('self, items', (self, items) => iterate(items).map(asString).join(asString(self))),
  replace: builtin('self, old, new, count=', (self, old, next, most = -1) =>
    replace(asString(self), asString(old), asString(next), asInteger(most)),
  ),
  startswith: builtin('self, prefix', (self, prefix) => affixes(prefix).some(each => asString(self).startsWith(each))),
  endswith: builtin('self, suffix', (self, suffix) => affixes(suffix).some(each => asString(self).endsWith(each))),
}
