import { LIMITS } from '../limits.js'
import { Float, MOST_DIGITS, integer, isDict, toKey, type Dict, type Value } from '../value.js'

const TOKEN =
  /\s*(?:[ub]?('(?:[^'\\\n]|\\[^])*'|"(?:[^"\\\n]|\\[^])*")|([-+]?(?:0[xob][\da-f]+|(?:\d[\d_]*\.?\d*|\.\d+)(?:e[-+]?\d+)?))|(\w+|[^\s#]))/iy
const WORDS = new Map(Object.entries({ True: true, False: false, None: null }))
const JSON_WORDS = new Map([...WORDS, ...Object.entries({ true: true, false: false, null: null })])
const ESCAPE =
  /\\(?:(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4})|([0-7]{1,3})|([ntrabfv\n\\'"]))/g
const ESCAPES: Record<string, string> = { n: '\n', t: '\t', r: '\r', a: '\x07', b: '\b', f: '\f', v: '\v', '\n': '' }

class NotLiteral extends Error {}

/** What Python's `ast.literal_eval` makes of a text, or undefined where it would refuse. */
export function readPythonLiteral(text: string, { jsonWords = false } = {}): Value | undefined {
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
    if (number) return numberOf(number.replaceAll('_', ''))
    if (word === '[' || word === '(') {
      const items: Value[] = []
      each(word === '[' ? ']' : ')', () => items.push(value(depth + 1)))
      return word === '(' &&
        items.length === 1 &&
        !text
          .slice(0, at - 1)
          .trimEnd()
          .endsWith(',')
        ? (items[0] ?? null)
        : items
    }
    if (word === '{') {
      const dict: Dict = new Map()
      each('}', () => {
        const key = value(depth + 1)
        if (Array.isArray(key) || isDict(key) || !take(':')) refuse()
        dict.set(toKey(key), value(depth + 1))
      })
      return dict
    }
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

/** The backslash escapes of a Python string. One that Python does not know stays as it is. */
export const decodeEscapes = (text: string, { octal = true } = {}): string =>
  text.replace(ESCAPE, (escape, hex?: string, digits?: string, char: string = '') => {
    if (hex) return String.fromCodePoint(parseInt(hex.slice(1), 16))
    if (digits) return octal ? String.fromCodePoint(parseInt(digits, 8)) : escape
    return ESCAPES[char] ?? char
  })
