import { userRegExp } from '../timed-regex.js'
import { decodeEscapes } from './escapes.js'

const ESCAPE = String.raw`\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|0[0-7]{0,2}|[0-3][0-7]{2}|\d\d?|.?)`
const CLASS = String.raw`\[(?:\^|(?!\^))(?:\\.|[^\\])(?:\\.|[^\]\\])*\]`
const OPENING = String.raw`\(\?(?:#[^)]*\)|P=\w+\)|P<\w+>|<?[=!]|[aimsux]+\)|[aimsux]*(?:-[imsx]+)?:|.?)`
const QUANTIFIER = String.raw`(?:[*+?]|\{(?:\d+|\d*,\d*)\})[?+]?`
const TOKEN = new RegExp(`${ESCAPE}|${CLASS}|${OPENING}|(?<quantifier>${QUANTIFIER})|.`, 'gsu')
const CLASS_MEMBER = new RegExp(`(${ESCAPE}|.)(?:-(${ESCAPE}|.))?`, 'gsu')

/**
 * A pattern in Python's dialect as JavaScript's. Flags are Python's letters. All but a pattern-wide `i` are written
 * into the pattern, since JavaScript has no flags for a part of one and counts more characters as line ends.
 */
export function translatePattern(pattern: string, given: string): RegExp {
  const leading = /^(?:\(\?[aimsux]+\))*/.exec(pattern)?.[0] ?? ''
  const overall = given + leading.replace(/[(?)]/g, '')
  const scopes = [overall]
  let source = ''
  let commentEnd = 0
  for (let position = leading.length; position < pattern.length;) {
    TOKEN.lastIndex = position
    const match = TOKEN.exec(pattern)
    const token = match?.[0] ?? ''
    const flags = scopes.at(-1) ?? overall
    position += token.length
    if (flags.includes('x') && token === '#') commentEnd = pattern.indexOf('\n', position) + 1 || pattern.length
    if (position <= commentEnd) position = commentEnd
    else if (token.startsWith('(?#') || (flags.includes('x') && /^[ \t-\r]$/.test(token))) continue
    else if (match?.groups?.quantifier) source += quantifier(token)
    else if (token.startsWith('(?P=')) source += `\\k<${token.slice(4, -1)}>`
    else if (token.startsWith('(')) {
      source += opening(token)
      scopes.push(flagsInside(token, flags, overall))
    } else {
      if (token === ')') scopes.pop()
      source += atom(token, flags, flags.includes('i') && !overall.includes('i'))
    }
  }
  return userRegExp(source, overall.includes('i') ? 'iu' : 'u')
}

function quantifier(token: string): string {
  if (/.\+$/.test(token)) throw new Error('possessive quantifiers are not supported')
  return token.replace('{,', '{0,')
}

function opening(token: string): string {
  if (/^\((\?(P<\w+>|<?[=!]))?$/.test(token)) return token.replace('?P', '?')
  if (token.endsWith(':')) return '(?:'
  if (token.endsWith(')')) throw new Error(`${token} must stand at the start`)
  const unsupported = { '(?>': 'atomic groups', '(?(': 'conditional groups' }[token]
  throw new Error(unsupported ? `${unsupported} are not supported` : `unknown extension ${token}`)
}

function flagsInside(token: string, outer: string, overall: string): string {
  const [, on = '', off = ''] = /^\(\?(\w*)-?(\w*):$/.exec(token) ?? []
  if (off.includes('i') && overall.includes('i')) throw new Error('(?-i:...) is not supported; use (?i:...) elsewhere')
  return [...(outer + on)].filter(flag => !off.includes(flag)).join('')
}

function atom(token: string, flags: string, bothCases: boolean): string {
  const word = `[${members('w', flags)}]`
  if (token === ')' || token === '|') return token
  if (token === '.') return flags.includes('s') ? '[^]' : '[^\\n]'
  if (token === '^') return flags.includes('m') ? '(?<=^|\\n)' : '^'
  if (token === '$') return flags.includes('m') ? '(?=\\n|$)' : '(?=\\n?$)'
  if (token === '\\A') return '^'
  if (token === '\\Z' || token === '\\z') return '$'
  if (token === '\\b') return `(?:(?<=${word})(?!${word})|(?<!${word})(?=${word}))`
  if (token === '\\B') return `(?:(?<=${word})(?=${word})|(?<!${word})(?!${word}))`
  if (token === '[') throw new Error('unterminated character set')
  if (/^\\[1-9]\d?$/.test(token)) return `(?:${token})`
  if (token.startsWith('[^')) return characterSet(token.slice(2, -1), true, flags, bothCases)
  if (token.startsWith('[')) return characterSet(token.slice(1, -1), false, flags, bothCases)
  return bothCases || isCategory(token) ? characterSet(token, false, flags, bothCases) : literal(characterOf(token))
}

const isCategory = (token: string): boolean => /^\\[dsw]$/i.test(token)

function members(category: string, flags: string): string {
  if (flags.includes('a')) return category === 's' ? ' \\t-\\r' : `\\${category}`
  return category === 'd' ? '\\p{Nd}' : category === 's' ? '\\p{White_Space}\\x1c-\\x1f' : '\\p{L}\\p{N}_'
}

function characterSet(body: string, negated: boolean, flags: string, bothCases: boolean): string {
  let listed = ''
  // JavaScript cannot put a negated set inside another, so \W, \D and \S become alternatives.
  const complements: string[] = []
  for (const [, first = '', last] of body.matchAll(CLASS_MEMBER)) {
    if (isCategory(first) && last === undefined) {
      const category = members(first.slice(1).toLowerCase(), flags)
      if (first === first.toLowerCase()) listed += category
      else complements.push(`[^${category}]`)
      continue
    }
    const ends = (last === undefined ? [first] : [first, last]).map(characterOf)
    const cases = bothCases && ends.every(end => /\p{L}/u.test(end))
    const ranges = cases ? [ends.map(end => end.toLowerCase()), ends.map(end => end.toUpperCase())] : [ends]
    listed += ranges.map(range => range.map(literal).join('-')).join('')
  }
  if (complements.length === 0) return `[${negated ? '^' : ''}${listed}]`
  const choices = [...(listed ? [`[${listed}]`] : []), ...complements]
  if (choices.length === 1 && !negated) return choices.join('')
  // As a lookahead, so that overlapping choices give nothing to backtrack into.
  return `(?:(?${negated ? '!' : '='}${choices.join('|')})[^])`
}

function characterOf(token: string): string {
  if (!token.startsWith('\\')) return token
  if (/^\\[^a-z\d]/i.test(token)) return token.slice(1)
  const char = decodeEscapes(token)
  if (char === token || [...char].length > 1) throw new Error(`bad escape ${token}`)
  return char
}

const literal = (char: string): string => (/^[a-z\d]$/i.test(char) ? char : `\\u{${char.codePointAt(0)?.toString(16)}}`)
