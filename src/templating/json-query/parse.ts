// JMESPath as Python's library evaluates it. npm's rounds large integers, reads 1.0 as 1, and can reach prototypes.
import { InputError, asSentence, messageOf } from '../../values/input-error.js'
import { bounded } from '../../values/size.js'
import { isDict, type Value } from '../../values/value.js'
import { slice } from '../access.js'
import { callFunction, type Argument, type Query } from './functions.js'
import { binary, current, flatten, isTrue, pipe, project, valuesOf } from './operators.js'
import { tokensOf, type Token } from './tokens.js'

/** How tightly each token binds what is on its left. A projection goes on as far as the tokens bind tighter than `[]`. */
const BINDING = { '|': 1, '||': 2, '&&': 3, '[]': 5, '*': 6, '[?': 7, '.': 8, '!': 9, '[': 10 }
const COMPARISON = 4

const bindingOf = (type: string): number =>
  /^([=!]=|[<>]=?)$/.test(type) ? COMPARISON : (BINDING[type as keyof typeof BINDING] ?? 0)

export function parseQuery(text: string): Query {
  try {
    const parser = new Parser(tokensOf(text))
    const query = parser.expression()
    parser.expect('end')
    return query
  } catch (error) {
    if (error instanceof RangeError) throw error
    throw new InputError(`invalid JMESPath '${text}': ${asSentence(messageOf(error))}`)
  }
}

function refuseReference(): never {
  throw new InputError('invalid JMESPath: only the argument of a function can start with &.')
}

class Parser {
  private at = 0

  constructor(private readonly tokens: Token[]) {}

  expression(binding = 0): Query {
    let query = pipe(current, this.operand())
    while (bindingOf(this.peek()) > binding) query = this.extend(query)
    return query
  }

  expect(...types: string[]): Value {
    if (!types.includes(this.peek())) throw new Error(`unexpected ${this.peek()}`)
    return this.tokens[this.at++]?.value ?? null
  }

  private peek(ahead = 0): string {
    return this.tokens[this.at + ahead]?.type ?? 'end'
  }

  private take(type: string): boolean {
    return this.peek() === type && ++this.at > 0
  }

  private operand(): Query {
    const [type, next] = [this.peek(), this.peek(1)]
    const isStar = type === '[' && next === '*' && this.peek(2) === ']'
    if (type === '[]' || type === '[?' || isStar || this.isAtIndex()) return this.extend(current)
    if (type === '[' || type === '{') return this.multiSelect()
    if (type === 'name' && next === '(') return this.call()
    if (this.take('@')) return current
    if (this.take('*')) return pipe(valuesOf, this.projection('*'))
    if (this.take('!')) return pipe(this.expression(BINDING['!']), value => !isTrue(value))
    if (this.take('(')) return this.closedBy(')')
    // Outside a function's arguments it is an error, but only if it is reached.
    if (this.take('&')) return pipe(this.expression(), refuseReference)
    const given = this.expect('literal', 'name', 'quoted name')
    if (type === 'literal') return () => given
    return value => (isDict(value) ? (value.get(given as string) ?? null) : null)
  }

  /** Reads the operator that follows `left`, and its right side. */
  private extend(left: Query): Query {
    if (this.take('[]')) return pipe(pipe(left, flatten), this.projection('[]'))
    if (this.take('[?')) return pipe(left, this.projection('[?', this.closedBy(']')))
    if (this.isAtIndex()) return pipe(left, this.indexOrSlice())
    if (this.take('[')) {
      for (const type of ['*', ']']) this.expect(type)
      return pipe(left, this.projection('*'))
    }
    if (this.take('.'))
      return pipe(left, this.take('*') ? pipe(valuesOf, this.projection('.')) : this.afterDot(BINDING['.']))
    const operator = this.peek()
    this.expect('|', '||', '&&', '==', '!=', '<', '<=', '>', '>=')
    return binary(operator, left, this.expression(bindingOf(operator)))
  }

  private closedBy(closer: string): Query {
    const query = this.expression()
    this.expect(closer)
    return query
  }

  private isAtIndex(): boolean {
    return this.peek() === '[' && ['number', ':'].includes(this.peek(1))
  }

  /** A slice starts a projection, but in Python's library not when it follows an index. */
  private indexOrSlice(followsIndex = false): Query {
    const parts: Value[] = []
    this.expect('[')
    do parts.push(this.peek() === 'number' ? this.expect('number') : null)
    while (parts.length < 3 && this.take(':'))
    this.expect(']')
    const [start = null, stop = null, step = null] = parts
    const pick: Query = list => {
      if (!Array.isArray(list)) return null
      return parts.length > 1 ? slice(list, [start, stop, step]) : (list.at(start as number) ?? null)
    }
    if (parts.length > 1 && !followsIndex) return pipe(pick, this.projection('*'))
    return this.isAtIndex() ? pipe(pick, this.indexOrSlice(true)) : pick
  }

  private projection(opener: keyof typeof BINDING, condition?: Query): Query {
    if (bindingOf(this.peek()) <= BINDING['[]']) return project(current, condition)
    if (this.peek() === '[' || this.peek() === '[?') return project(this.expression(BINDING[opener]), condition)
    this.expect('.')
    return project(this.afterDot(BINDING[opener]), condition)
  }

  private afterDot(binding: number): Query {
    return ['name', 'quoted name', '*'].includes(this.peek()) ? this.expression(binding) : this.multiSelect()
  }

  /** `[a, b]` or `{x: a, y: b}`. */
  private multiSelect(): Query {
    const isList = this.peek() === '['
    const members: [string, Query][] = []
    this.expect('[', '{')
    do members.push([isList ? '' : this.key(), this.expression()])
    while (this.take(',') || (!isList && this.peek() !== '}'))
    this.expect(isList ? ']' : '}')
    return value => {
      if (value === null) return null
      const entries = members.map(([key, query]) => [key, query(value)] as const)
      return bounded(isList ? entries.map(([, item]) => item) : new Map(entries))
    }
  }

  private key(): string {
    const key = this.expect('name', 'quoted name') as string
    this.expect(':')
    return key
  }

  private call(): Query {
    const name = this.expect('name') as string
    const args: ((value: Value) => Argument)[] = []
    for (this.expect('('); !this.take(')'); this.take(',')) {
      const [isReference, query] = [this.take('&'), this.expression()]
      args.push(isReference ? () => query : query)
    }
    return value =>
      callFunction(
        name,
        args.map(arg => arg(value)),
      )
  }
}
