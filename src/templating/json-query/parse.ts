import jmespath from 'jmespath'
import { InputError, messageOf } from '../../values/input-error.js'
import { readJsonValue } from '../../values/json-reader.js'
import type { Value } from '../../values/value.js'

/** The jmespath package's syntax tree. Its evaluator is not used: it reads JavaScript's objects, prototypes included. */
export type QueryNode =
  | { type: 'Identity' | 'Current' }
  | { type: 'Field'; name: string }
  | { type: 'Index' | 'Literal'; value: number }
  | { type: 'Slice'; children: (number | null)[] }
  | { type: 'Flatten' | 'NotExpression' | 'ExpressionReference'; children: [QueryNode] }
  | { type: 'Subexpression' | 'IndexExpression' | 'Pipe'; children: [QueryNode, QueryNode] }
  | { type: 'OrExpression' | 'AndExpression'; children: [QueryNode, QueryNode] }
  | { type: 'Projection' | 'ValueProjection' | 'FilterProjection'; children: [QueryNode, QueryNode, QueryNode?] }
  | { type: 'Comparator'; name: 'EQ' | 'NE' | 'LT' | 'LTE' | 'GT' | 'GTE'; children: [QueryNode, QueryNode] }
  | { type: 'MultiSelectList'; children: QueryNode[] }
  | { type: 'MultiSelectHash'; children: { name: string; value: QueryNode }[] }
  | { type: 'Function'; name: string; children: QueryNode[] }

export interface Query {
  root: QueryNode
  /** A `Literal` node holds an index into these, since the package would round large integers and read 1.0 as 1. */
  literals: Value[]
}

const QUOTED = /"(?:\\.|[^\\"])*"|'(?:\\.|[^\\'])*'|`(?:\\.|[^\\`])*`|['"`]|\r/gs

export function parseQuery(text: string): Query {
  const literals: Value[] = []
  try {
    const numbered = text.replace(QUOTED, token => {
      if (token === '\r') return ' '
      if (token.length === 1) throw new Error(`a ${token} is not closed`)
      return token.startsWith('"') ? token : `\`${literals.push(readLiteral(token)) - 1}\``
    })
    const root = (jmespath as unknown as { compile(text: string): QueryNode }).compile(numbered)
    return { root, literals }
  } catch (error) {
    if (error instanceof RangeError) throw error
    throw new InputError(`invalid JMESPath '${text}': ${messageOf(error)}.`)
  }
}

function readLiteral(token: string): Value {
  const quote = token.charAt(0)
  const body = token.slice(1, -1).replaceAll(`\\${quote}`, quote)
  if (quote === "'") return body
  try {
    return readJsonValue(body, 'a literal')
  } catch {
    // Old JMESPath let text go without its quotes, and Python's still does.
    return readJsonValue(`"${body.trimStart()}"`, 'a literal')
  }
}
