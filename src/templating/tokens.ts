import { LIMITS } from '../values/limits.js'
import { TemplateSyntaxError } from './errors.js'
import type { Token } from './lexer.js'
import type { Usage } from './syntax.js'

/** The parsers' cursor over a template's tokens. */
export class Tokens {
  readonly usage: Usage = { mutates: false, filters: new Set(), tests: new Set(), lookups: new Set(), names: new Set() }
  private position = 0
  private depth = 0

  constructor(private readonly tokens: Token[]) {}

  peek(ahead = 0): Token {
    return this.tokens[this.position + ahead] ?? (this.tokens.at(-1) as Token)
  }

  next(): Token {
    const token = this.peek()
    this.position++
    return token
  }

  /** Whether a name or symbol comes next. */
  at(text: string, ahead = 0): boolean {
    const token = this.peek(ahead)
    return token.text === text && (token.type === 'name' || token.type === 'symbol')
  }

  /** Takes a name or symbol, or two in a row, if they come next. */
  accept(first: string, second?: string): boolean {
    if (!this.at(first) || (second !== undefined && !this.at(second, 1))) return false
    this.position += second === undefined ? 1 : 2
    return true
  }

  acceptOneOf<T extends string>(texts: T[]): T | undefined {
    const text = this.peek().text as T
    return texts.includes(text) && this.accept(text) ? text : undefined
  }

  expect(text: string): void {
    if (!this.accept(text)) this.unexpected(`'${text}'`)
  }

  name(): string {
    return this.peek().type === 'name' ? this.next().text : this.unexpected('a name')
  }

  close(): void {
    if (this.next().type === 'close') return
    this.position--
    this.unexpected('the end of the tag')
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
}
