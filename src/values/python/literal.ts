import { LIMITS } from '../limits.js'
import { Float, MOST_DIGITS, integer, isDict, toKey, type Dict, type Value } from '../value.js'
import { decodeEscapes } from './escapes.js'

const TOKEN =
  /\s*(?:[ub]?('(?:[^'\\\n]|\\[^])*'|"(?:[^"\\\n]|\\[^])*")|([-+]?(?:0[xob][\da-f]+|(?:\d[\d_]*\.?\d*|\.\d+)(?:e[-+]?\d+)?))|(\w+|[^\s#]))/iy
const WORDS = new Map(Object.entries({ True: true, False: false, None: null }))
const JSON_WORDS = new Map([...WORDS, ...Object.entries({ true: true, false: false, null: null })])

class NotLiteral extends Error {}

/**
 * What Python's `ast.literal_eval` makes of a text, or undefined where it would refuse. With `anyType`, a set is read
 * as a list, and `...` and an imaginary number as text.
 */
export function readPythonLiteral(text: string, { jsonWords = false, anyType = false } = {}): Value | undefined {
  let at = 0
  const next = (): RegExpExecArray => {
    TOKEN.lastIndex = at
    const token = TOKEN.exec(text) ?? refuse()
    at = TOKEN.lastIndex
    return token
  }
  const take = (mark: string): boolean => {
    TOKEN.lastIndex = at
    return TOKEN.exec(text)?.[3] === mark && Boolean(next())
  }
  const each = (closer: string, read: () => void): void => {
    while (!take(closer)) {
      read()
      if (take(',')) continue
      if (!take(closer)) refuse()
      break
    }
  }
  const value = (depth: number): Value => {
    const [, quoted, number, word = ''] = depth > LIMITS.nesting ? refuse() : next()
    if (quoted) return decodeEscapes(quoted.slice(1, -1))
    if (number && anyType && /^j\b/i.test(text.slice(at, at + 2))) return number + next()[0]
    if (number) return numberOf(number.replaceAll('_', ''))
    if (word === '[' || word === '(') {
      const items: Value[] = []
      each(word === '[' ? ']' : ')', () => items.push(value(depth + 1)))
      if (word === '[' || items.length !== 1) return items
      // (1) is a number, and (1,) a tuple.
      const beforeCloser = text.slice(0, at - 1).trimEnd()
      return beforeCloser.endsWith(',') ? items : (items[0] ?? null)
    }
    if (word === '{') {
      const dict: Dict = new Map()
      let isSet: boolean | undefined
      each('}', () => {
        const key = value(depth + 1)
        const isMember = !take(':')
        if (Array.isArray(key) || isDict(key) || isMember !== (isSet ??= isMember && anyType)) refuse()
        dict.set(toKey(key), isMember ? key : value(depth + 1))
      })
      return isSet ? [...dict.values()] : dict
    }
    if (anyType && word === 'set' && take('(') && take(')')) return []
    if (anyType && word === '.' && take('.') && take('.')) return '...'
    const constant = (jsonWords ? JSON_WORDS : WORDS).get(word)
    return constant === undefined ? refuse() : constant
  }
  const isAtEnd = (): boolean => /^\s*(#.*)?$/.test(text.slice(at))

  try {
    const items = [value(0)]
    if (isAtEnd()) return items[0]
    while (take(',') && !isAtEnd()) items.push(value(0))
    return isAtEnd() ? items : undefined
  } catch (error) {
    if (error instanceof NotLiteral) return undefined
    throw error
  }
}

function refuse(): never {
  throw new NotLiteral()
}

function numberOf(text: string): Value {
  const digits = text.replace(/^[-+]/, '')
  if (!/^(0x[\da-f]+|0o[0-7]+|0b[01]+|\d+)$/i.test(digits)) return Number.isNaN(+text) ? refuse() : new Float(+text)
  return /^0+[1-9]/.test(digits) || digits.length > MOST_DIGITS
    ? refuse()
    : integer(text.startsWith('-') ? -BigInt(digits) : BigInt(digits))
}
