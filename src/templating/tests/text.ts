import { matchAtStart } from '../../values/python/regex.js'
import { toText } from '../../values/text.js'
import { Undefined, type Value } from '../../values/value.js'
import { builtin, takingUndefined, type Library } from '../callable.js'
import { asString, choose, truthy } from '../convert.js'
import type { Callable } from '../engine.js'
import { ciphertextOf } from '../errors.js'
import { patternOf } from '../filters/text/regex.js'
import { isLower, isUpper } from '../methods/string-classes.js'
import { contains } from '../python/compare.js'
import { splitUrl, type UrlParts } from '../python/url.js'

const MATCHERS = new Map<string, (regex: RegExp, text: string) => RegExpExecArray | null>([
  ['search', (regex, text) => regex.exec(text)],
  ['match', matchAtStart],
  ['fullmatch', (regex, text) => matchAtStart(new RegExp(`(?:${regex.source})$`, regex.flags), text)],
])

const matcher = (usual: string, more = ''): Callable =>
  builtin(
    `value, pattern=, ignorecase=, multiline=${more}`,
    (value, pattern = '', ignoreCase, multiline, type = usual) =>
      choose(MATCHERS, type, 'match_type')(patternOf(pattern, ignoreCase, multiline), toText(value)) !== null,
  )

function uriParts(value: Value, schemes: Value = null): UrlParts | undefined {
  try {
    const parts = splitUrl(asString(value))
    return !truthy(schemes) || contains(schemes, parts.scheme) ? parts : undefined
  } catch {
    return undefined
  }
}

const isAbsolute = builtin('path', path => asString(path).startsWith('/'))

export const TEXT_TESTS: Library = {
  match: matcher('match'),
  search: matcher('search'),
  regex: matcher('search', ', match_type='),
  lower: builtin('value', value => isLower(toText(value))),
  upper: builtin('value', value => isUpper(toText(value))),
  // The evaluator answers for text that comes straight from an escaping filter.
  escaped: builtin('value', () => false),
  vault_encrypted: takingUndefined(
    builtin('value', value => ciphertextOf(value) !== undefined || (value instanceof Undefined && value)),
  ),
  abs: isAbsolute,
  is_abs: isAbsolute,
  uri: builtin('value, schemes=', (value, schemes) => uriParts(value, schemes) !== undefined),
  urn: builtin('value', value => uriParts(value, ['urn']) !== undefined),
  url: builtin('value, schemes=', (value, schemes) => {
    const parts = uriParts(value, schemes)
    return Boolean(parts?.netloc) || parts?.scheme === 'file'
  }),
}
