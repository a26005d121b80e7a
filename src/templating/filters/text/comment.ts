import { checkSize } from '../../../values/limits.js'
import { builtin, type Library } from '../../callable.js'
import { asDict, asInteger, asString, choose } from '../../convert.js'
import { joinTexts, replace } from '../../methods/string.js'

const STYLES = new Map<string, [beginning: string, decoration: string, end: string]>([
  ['plain', ['', '# ', '']],
  ['erlang', ['', '% ', '']],
  ['c', ['', '// ', '']],
  ['cblock', ['/*', ' * ', ' */']],
  ['xml', ['<!--', ' - ', '-->']],
])

export const COMMENT_FILTERS: Library = {
  comment: builtin('text, style=, **options', (text, style = 'plain', options) => {
    const option = (name: string, usual: string): string => asString(asDict(options).get(name) ?? usual)
    const repeated = (line: string, name: string): string[] => {
      const length = asInteger(asDict(options).get(name) ?? 1)
      checkSize(length, 'items')
      return Array.from({ length }, () => line)
    }
    const usual = choose(STYLES, style, 'style')
    const [beginning, decoration, end] = [
      option('beginning', usual[0]),
      option('decoration', usual[1]),
      option('end', usual[2]),
    ]
    const [newline, bare] = [option('newline', '\n'), decoration.trimEnd()]
    const prefix = option('prefix', bare)
    const body = decoration + replace(asString(text), newline, newline + decoration, -1)
    const lines = [
      ...(beginning ? [beginning] : []),
      ...(prefix ? repeated(prefix === newline ? '' : prefix, 'prefix_count') : []),
      replace(body, decoration + newline, bare + newline, -1),
      ...repeated(option('postfix', bare), 'postfix_count'),
      ...(end ? [end] : []),
    ]
    return joinTexts(lines, newline)
  }),
}
