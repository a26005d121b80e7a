import { LIMITS } from '../../values/limits.js'
import { TemplateSyntaxError } from '../errors.js'
import type { Token } from './lexer.js'
import type { Usage } from './tree.js'

/** The parsers' cursor over a template's tokens. */
export class Tokens {
  /** How many `for` bodies are open, within the nearest macro or block. */
  loops = 0
  readonly usage: Usage = { mutates: false, filters: [], tests: [], lookups: [] }
  /** The name or symbol that comes next. Empty before any other token. */
  word = ''
  private position = 0
  private depth = 0

  constructor(private readonly tokens: Token[]) {
    this.skip(0)
  }

  peek(ahead = 0): Token {
    return this.tokens[this.position + ahead] ?? (this.tokens.at(-1) as Token)
  }

  next(): Token {
    const token = this.peek()
    this.skip(1)
    return token
  }

  /** Whether a name or symbol comes next, or two in a row. */
  at(first: string, second?: string): boolean {
    return this.word === first && (second === undefined || wordOf(this.peek(1)) === second)
  }

  /** Takes a name or symbol, or two in a row, if they come next. */
  accept(first: string, second?: string): boolean {
    if (this.word !== first || !this.at(first, second)) return false
    this.skip(second === undefined ? 1 : 2)
    return true
  }

  expect(text: string): void {
    if (!this.accept(text)) this.unexpected(`'${text}'`)
  }

  name(): string {
    return this.peek().type === 'name' ? this.next().text : this.unexpected('a name')
  }

  close(): void {
    if (this.peek().type !== 'close') this.unexpected('the end of the tag')
    this.skip(1)
  }

  /** Guards the call stack against input that nests without end. */
  nested<T>(parse: () => T): T {
    if (++this.depth > LIMITS.nesting) this.fail(`it nests more than ${LIMITS.nesting} deep.`)
    const parsed = parse()
    this.depth--
    return parsed
  }

  /** `a + b + c` is parsed by a loop, but evaluated by recursion. Gives the count with one more link. */
  linked(links: number): number {
    if (links > LIMITS.chain) this.fail(`it chains more than ${LIMITS.chain} operations. Split it into several.`)
    return links + 1
  }

  unexpected(wanted: string): never {
    const { type, text } = this.peek()
    return this.fail(
      `expected ${wanted}, but found ${type === 'end' ? 'the end' : type === 'string' ? 'a string' : `'${text.trim()}'`}.`,
    )
  }

  fail(message: string): never {
    throw new TemplateSyntaxError(message, this.peek().offset)
  }

  private skip(count: number): void {
    this.position += count
    this.word = wordOf(this.peek())
  }
}

const wordOf = ({ type, text }: Token): string => (type === 'name' || type === 'symbol' ? text : '')
