import { hexEscape } from '../values/text.js'
import { LINE_BREAK, UNPRINTABLE } from './scalar-style.js'

const ESCAPES = new Map(
  Array.from('\0\x07\b\t\n\v\f\r\x1b"\\\x85\u2028\u2029', (char, n) => [char, `\\${'0abtnvfre"\\NLP'[n]}`]),
)
const escape = (char: string): string =>
  ESCAPES.get(char) ?? (UNPRINTABLE.test(char) ? hexEscape(char).replace(/[a-f]/g, digit => digit.toUpperCase()) : char)

/** YAML text being written, with libyaml's rules for where its lines end. */
export class Emitter {
  text = ''
  private column = 0
  private afterSpace = true
  /** Nothing but indentation, and marks such as `-` that count as it, is on this line. */
  inMargin = true

  constructor(private readonly width: number) {}

  get isFull(): boolean {
    return this.column > this.width
  }

  /** Adds to the line with no space before. */
  attach(text: string): void {
    this.text += text
    this.column += text.length
    this.afterSpace = this.inMargin = false
  }

  word(text: string): void {
    this.attach(this.afterSpace ? text : ` ${text}`)
  }

  bracket(text: string): void {
    this.word(text)
    this.afterSpace = true
  }

  bullet(text: string): void {
    const { inMargin } = this
    this.word(text)
    this.inMargin = inMargin
  }

  /** Moves to a column, on the next line unless this one holds only a shorter margin. */
  indentTo(margin: number): void {
    if (!this.inMargin || this.column > margin || (this.column === margin && !this.afterSpace)) this.endLine()
    this.attach(' '.repeat(margin - this.column))
    this.afterSpace = this.inMargin = true
  }

  /** A plain or quoted scalar. It is folded at spaces, unless it is a key. */
  inline(text: string, quote: '' | "'" | '"', margin: number, folds: boolean): void {
    if (!quote && !text.includes(' ')) return this.word(text)
    this.word(quote)
    const chars = [...text]
    let afterBreak = false
    for (const [n, char] of chars.entries()) {
      const [previous, next] = [chars[n - 1], chars[n + 1]]
      const isFold = char === ' ' && folds && this.isFull && previous && previous !== ' ' && next
      if (isFold && (next !== ' ' || quote === '"')) {
        this.indentTo(margin)
        if (next === ' ') this.attach('\\')
      } else if (quote === '"') this.attach(escape(char))
      else if (LINE_BREAK.test(char)) {
        if (!afterBreak && char === '\n') this.endLine()
        this.endLine(char)
      } else {
        if (afterBreak) this.indentTo(margin)
        this.attach(char === quote ? "''" : char)
      }
      afterBreak = quote !== '"' && LINE_BREAK.test(char)
    }
    if (afterBreak) this.indentTo(margin)
    this.attach(quote)
  }

  /** A `|` or `>` scalar. Says whether it keeps its final empty lines, which leaves the document open. */
  block(text: string, style: '|' | '>', margin: number, step: number): boolean {
    const keeps = /(^|[\n\u2028\u2029])[\n\u2028\u2029]$/.test(text)
    const chomping = keeps ? '+' : LINE_BREAK.test(text.slice(-1)) ? '' : '-'
    this.word(`${style}${/^[ \n\u2028\u2029]/.test(text) ? step : ''}${chomping}`)
    this.endLine()
    const pieces = text.split(/([\n\u2028\u2029]+)/)
    for (let n = 0; n < pieces.length; n += 2) {
      const [line = '', breaks = '', next = ''] = pieces.slice(n, n + 3)
      if (line) this.indentTo(margin)
      for (const [at, part] of (style === '>' ? line.split(/(?<=[^ ]) (?=[^ ])/) : [line]).entries()) {
        if (at && this.isFull) this.indentTo(margin)
        else if (at) this.attach(' ')
        if (part) this.attach(part)
      }
      if (style === '>' && breaks.startsWith('\n') && /^[^ ]/.test(line) && /^[^ ]/.test(next)) this.endLine()
      for (const char of breaks) this.endLine(char)
    }
    return keeps
  }

  private endLine(char = '\n'): void {
    this.text += char
    this.column = 0
    this.afterSpace = this.inMargin = true
  }
}
