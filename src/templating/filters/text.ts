import { toText } from '../../values/text.js'
import { builtin, type Library } from '../callable.js'
import { asInteger, asString, checkSize, truthy } from '../convert.js'
import { replace, split, strip } from '../methods/string.js'

export const TEXT_FILTERS: Library = {
  string: builtin('value', toText),
  lower: builtin('s', value => toText(value).toLowerCase()),
  upper: builtin('s', value => toText(value).toUpperCase()),
  capitalize: builtin('s', value =>
    toText(value)
      .toLowerCase()
      .replace(/^./su, first => first.toUpperCase()),
  ),
  trim: builtin('value, chars=', (value, chars = null) => strip(toText(value), chars, { left: true, right: true })),
  split: builtin('value, sep=, maxsplit=', (value, separator = null, most = -1) =>
    split(asString(value), separator, asInteger(most)),
  ),
  replace: builtin('s, old, new, count=', (value, old, next, most = null) =>
    replace(toText(value), toText(old), toText(next), asInteger(most ?? -1)),
  ),
  indent: builtin('s, width=, first=, blank=', (value, width = 4, first = false, blank = false) => {
    const lines = asString(value).split(/\r\n?|\n/)
    checkSize((typeof width === 'string' ? width.length : asInteger(width)) * lines.length, 'textLength')
    const margin = typeof width === 'string' ? width : ' '.repeat(Math.max(0, asInteger(width)))
    return lines.map((line, n) => ((n === 0 ? truthy(first) : line || truthy(blank)) ? margin + line : line)).join('\n')
  }),
}
