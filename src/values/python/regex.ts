import { InputError, messageOf } from '../input-error.js'
import { checkSize } from '../limits.js'
import { userRegExp } from '../timed-regex.js'
import { decodeEscapes } from './escapes.js'
import { translatePattern } from './regex-syntax.js'

export interface PatternOptions {
  ignoreCase?: boolean
  multiline?: boolean
  dotAll?: boolean
}

const CACHED_PATTERNS = 500
const compiled = new Map<string, RegExp>()

/** Python's `re.compile`. The result is shared, so it is neither global nor sticky and keeps no position. */
export function compilePattern(pattern: string, { ignoreCase, multiline, dotAll }: PatternOptions = {}): RegExp {
  const flags = `${ignoreCase ? 'i' : ''}${multiline ? 'm' : ''}${dotAll ? 's' : ''}`
  const key = `${flags}/${pattern}`
  let regex = compiled.get(key)
  if (regex) return regex
  try {
    regex = translatePattern(pattern, flags)
  } catch (error) {
    const reason = messageOf(error).replace(/^Invalid regular expression: .*: /s, '')
    throw new InputError(
      `Invalid regular expression '${pattern}': ${reason.replace(/^./, first => first.toLowerCase())}.`,
    )
  }
  if (compiled.size >= CACHED_PATTERNS) compiled.clear()
  compiled.set(key, regex)
  return regex
}

export const withFlags = (regex: RegExp, more: string): RegExp => userRegExp(regex.source, regex.flags + more)

/** Python's `re.match`: a match at the very start. */
export const matchAtStart = (regex: RegExp, text: string): RegExpExecArray | null => withFlags(regex, 'y').exec(text)

/** For `matchAll`, which is Python's `re.finditer`. */
export const everywhere = (regex: RegExp): RegExp => withFlags(regex, 'g')

/** Python's `re.subn`. A count of zero replaces every match. */
export function substitute(
  regex: RegExp,
  text: string,
  replacement: string,
  count = 0,
): { text: string; count: number } {
  let [result, position, made] = ['', 0, 0]
  for (const match of count < 0 ? [] : text.matchAll(everywhere(regex))) {
    result += text.slice(position, match.index) + expandReplacement(match, replacement)
    checkSize(result.length, 'textLength')
    checkSize(made, 'pieces')
    position = match.index + match[0].length
    if (++made === count) break
  }
  return { text: result + text.slice(position), count: made }
}

const REPLACEMENT_ESCAPE = /\\(?:g<([^>]*)>|(0[0-7]{0,2}|[0-3][0-7]{2}|[abfnrtv\\])|(\d\d?)|.?)/gs

/** Python's `match.expand`. */
export function expandReplacement(match: RegExpMatchArray, replacement: string): string {
  return replacement.replace(REPLACEMENT_ESCAPE, (escape, name?: string, character?: string, number?: string) => {
    if (character) return decodeEscapes(escape)
    const group = name ?? number
    if (group !== undefined) return groupOf(match, group) ?? ''
    if (!/^\\[a-z]?$/i.test(escape)) return escape
    throw new InputError(`Bad escape ${escape} in the replacement. Write \\\\ for a backslash.`)
  })
}

/** A group by its number or name; undefined if it took no part in the match. */
export function groupOf(match: RegExpMatchArray, group: string): string | undefined {
  const isNumber = /^\d+$/.test(group)
  if (isNumber ? Number(group) >= match.length : !Object.hasOwn(match.groups ?? {}, group))
    throw new InputError(`The regular expression has no group '${group}'.`)
  return isNumber ? match[Number(group)] : match.groups?.[group]
}

/** Python's `re.escape`. */
export const escapePattern = (text: string): string => text.replace(/[()[\]{}?*+\-|^$\\.&~# \t\n\r\v\f]/g, '\\$&')
