import { InputError } from '../../../values/input-error.js'
import { matchesIn } from '../../../values/pieces.js'
import { compilePattern, escapePattern, everywhere, groupOf, substitute } from '../../../values/python/regex.js'
import { toText } from '../../../values/text.js'
import { tuple, type Value } from '../../../values/value.js'
import { builtin, type Library } from '../../callable.js'
import { asInteger, asString, iterate, truthy } from '../../convert.js'

export const patternOf = (pattern: Value, ignoreCase: Value = false, multiline: Value = false): RegExp =>
  compilePattern(asString(pattern), { ignoreCase: truthy(ignoreCase), multiline: truthy(multiline) })

function groupName(reference: Value): string {
  const [, name, number] = /^\\(?:g<(\S+)>|(\d+))/.exec(asString(reference)) ?? []
  const group = name ?? number
  if (group === undefined) throw new InputError(`name a group as \\1 or \\g<name>, not as '${toText(reference)}'.`)
  return group
}

export const REGEX_FILTERS: Library = {
  regex_replace: builtin(
    'value, pattern=, replacement=, ignorecase=, multiline=, count=, mandatory_count=',
    (value, pattern = '', replacement = '', ignoreCase, multiline, most = 0, required = 0) => {
      const regex = patternOf(pattern, ignoreCase, multiline)
      const { text, count } = substitute(regex, toText(value), asString(replacement), asInteger(most))
      if (truthy(required) && required !== count)
        throw new InputError(`'${toText(pattern)}' should match ${toText(required)} times, but matches ${count} times.`)
      return text
    },
  ),
  regex_search: builtin(
    'value, regex, *groups, ignorecase=, multiline=, **ignored',
    (value, pattern, references, ignoreCase, multiline) => {
      const groups = iterate(references).map(groupName)
      const match = patternOf(pattern, ignoreCase, multiline).exec(toText(value))
      if (!match) return null
      return groups.length ? groups.map(group => groupOf(match, group) ?? null) : match[0]
    },
  ),
  regex_findall: builtin('value, regex, multiline=, ignorecase=', (value, pattern, multiline, ignoreCase) =>
    matchesIn(toText(value), everywhere(patternOf(pattern, ignoreCase, multiline)), ([whole, ...groups]) =>
      groups.length > 1 ? tuple(groups.map(group => group ?? '')) : groups.length ? (groups[0] ?? '') : whole,
    ),
  ),
  regex_escape: builtin('string, re_type=', (value, dialect = 'python') => {
    if (dialect === 'python') return escapePattern(toText(value))
    if (dialect === 'posix_basic') return toText(value).replace(/[\].[^$*\\]/g, '\\$&')
    throw new InputError('re_type must be python or posix_basic.')
  }),
}
