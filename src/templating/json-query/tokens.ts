import { readJsonValue } from '../../values/json-reader.js'
import type { Value } from '../../values/value.js'

export interface Token {
  /** A symbol is its own type. */
  type: string
  value?: Value
}

const TOKEN =
  /([A-Za-z_]\w*)|(-?\d+)|("(?:\\.|[^\\"])*")|('(?:\\.|[^\\'])*'|`(?:\\.|[^\\`])*`)|\[[\]?]|\|\||&&|[=!<>]=|[^ \t\r\n]/gs

/** The types are `name`, `number`, `quoted name` and `literal`, and the symbols. */
export const tokensOf = (text: string): Token[] =>
  Array.from(text.matchAll(TOKEN), ([symbol, name, number, quoted, literal]) => {
    if (name) return { type: 'name', value: name }
    if (number) return { type: 'number', value: Number(number) }
    if (quoted) return { type: 'quoted name', value: readJsonValue(quoted, 'a name') }
    if (literal) return { type: 'literal', value: readLiteral(literal) }
    if (`'"\``.includes(symbol)) throw new Error(`a ${symbol} is not closed`)
    return { type: symbol }
  })

function readLiteral(token: string): Value {
  const quote = token.charAt(0)
  const body = token.slice(1, -1).replaceAll(`\\${quote}`, quote)
  if (quote === "'") return body
  try {
    return readJsonValue(body, 'a literal')
  } catch {
    // Old JMESPath allowed text without its quotes, and Python's still does.
    return readJsonValue(`"${body.trimStart()}"`, 'a literal')
  }
}
