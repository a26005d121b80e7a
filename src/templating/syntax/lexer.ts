import escapeRegExp from 'lodash/escapeRegExp.js'
import { LIMITS } from '../../values/limits.js'
import { decodeEscapes } from '../../values/python/escapes.js'
import { Float, integer, wholeNumber, type Value } from '../../values/value.js'
import { TemplateSyntaxError } from '../errors.js'
import type { SyntaxOptions } from './delimiters.js'

export interface Token {
  type: 'text' | 'print' | 'block' | 'close' | 'name' | 'symbol' | 'string' | 'number' | 'end'
  text: string
  value?: Value
  offset: number
}

const SPACE = /\s*/y
const REST_OF_LINE = /[^\n]*/y
const END_OF_LINE = /\s*(?:\n|$)/y
const FLOAT = /(?<!\.)(?:\d+_)*\d+(?:(?:\.(?:\d+_)*\d+)?e[+-]?(?:\d+_)*\d+|\.(?:\d+_)*\d+)/iy
const INTEGER = /0b(?:_?[01])+|0o(?:_?[0-7])+|0x(?:_?[\da-f])+|[1-9](?:_?\d)*|0(?:_?0)*/iy
/** Tried first, since the whole rule is slow to compile and seldom needed. */
const ASCII_NAME = /[A-Za-z_]\w*(?![\w\x80-\uffff])/y
const NAME = /[\p{ID_Start}_]\p{ID_Continue}*/uy
const STRING = /'[^'\\]*(?:\\[^][^'\\]*)*'|"[^"\\]*(?:\\[^][^"\\]*)*"/y
const SYMBOL = /\*\*|\/\/|[=!<>]=|[-+*/%~[\](){}<>=.:|,;]/y

function matchAt(pattern: RegExp, text: string, offset: number): string | undefined {
  pattern.lastIndex = offset
  return pattern.test(text) ? text.slice(offset, pattern.lastIndex) : undefined
}

/** The tokens of a bare expression, such as a condition. */
export function lexExpression(text: string): Token[] {
  const tokens: Token[] = []
  const end = lexCode(text, 0, tokens, undefined, true)
  tokens.push({ type: 'end', text: '', offset: end })
  return tokens
}

const patternsFor = new WeakMap<SyntaxOptions, ReturnType<typeof compile>>()

function compile(options: SyntaxOptions): Record<'open' | 'print' | 'block' | 'comment' | 'raw' | 'endRaw', RegExp> {
  const [start, end] = [options.block_start_string, options.block_end_string].map(each => escapeRegExp(each))
  const [printEnd, commentEnd] = [options.variable_end_string, options.comment_end_string].map(each =>
    escapeRegExp(each),
  )
  const closing = (mark?: string): string => `(?:\\+${mark}|-${mark}\\s*|${mark}${options.trim_blocks ? '\\n?' : ''})`
  const opener = (mark: string, before = ''): [string, string] => [mark, before + escapeRegExp(mark)]
  const openers = [
    ...[options.block_start_string, options.variable_start_string, options.comment_start_string].map(each =>
      opener(each),
    ),
    opener(options.line_statement_prefix, '(?<statement>(?<![^\\n])[ \\t\\v]*)'),
    opener(options.line_comment_prefix, '(?<remark>(?<![^\\S\\n])[^\\S\\n]*)'),
  ]
  const longestFirst = openers.filter(([mark]) => mark).sort(([a], [b]) => b.length - a.length)
  return {
    open: new RegExp(`(${longestFirst.map(([, pattern]) => pattern).join('|')})(?<control>[-+]?)`, 'g'),
    print: new RegExp(`-${printEnd}\\s*|${printEnd}`, 'y'),
    block: new RegExp(closing(end), 'y'),
    comment: new RegExp(closing(commentEnd), 'g'),
    raw: new RegExp(`\\s*raw\\s*(?:-${end}\\s*|${end})`, 'y'),
    endRaw: new RegExp(`${start}([-+]?)\\s*endraw\\s*${closing(end)}`, 'g'),
  }
}

/** In a task, a backslash inside `{{ }}` stands for itself, which `rawBackslashes` asks for. */
export function lexTemplate(text: string, start: number, options: SyntaxOptions, rawBackslashes: boolean): Token[] {
  const patterns = patternsFor.get(options) ?? compile(options)
  patternsFor.set(options, patterns)
  const tokens: Token[] = []
  let offset = start

  const find = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = offset
    return pattern.exec(text)
  }
  const takeText = (end: number, control = '+'): void => {
    let data = text.slice(offset, end)
    if (control === '-') data = data.trimEnd()
    else if (control === '' && options.lstrip_blocks) {
      const lineStart = text.lastIndexOf('\n', end - 1) + 1
      if (lineStart >= offset && !text.slice(lineStart, end).trim()) data = text.slice(offset, lineStart)
    }
    if (data) tokens.push({ type: 'text', text: data.replaceAll('\n', options.newline_sequence), offset })
  }

  for (let open = find(patterns.open); open; open = find(patterns.open)) {
    const [whole, opener] = open
    const { statement, remark, control } = open.groups ?? {}
    const isPrint = opener === options.variable_start_string
    takeText(open.index, isPrint ? control || '+' : control)
    offset = open.index + whole.length
    refuseTooMany(tokens.length, offset)

    const raw = opener === options.block_start_string && matchAt(patterns.raw, text, offset)
    if (remark !== undefined) offset += matchAt(REST_OF_LINE, text, offset)?.length ?? 0
    else if (raw || opener === options.comment_start_string) {
      offset += raw ? raw.length : 0
      const close = find(raw ? patterns.endRaw : patterns.comment)
      if (!close) throw new TemplateSyntaxError(raw ? 'raw has no endraw.' : UNCLOSED_COMMENT, open.index)
      if (raw) takeText(close.index, close[1])
      offset = close.index + close[0].length
    } else {
      tokens.push({ type: isPrint ? 'print' : 'block', text: whole, offset: open.index })
      const closer = isPrint ? patterns.print : statement === undefined ? patterns.block : END_OF_LINE
      offset = lexCode(text, offset, tokens, closer, !(isPrint && rawBackslashes))
    }
  }
  takeText(text.length)
  tokens.push({ type: 'end', text: '', offset: text.length })
  return tokens
}

function refuseTooMany(count: number, offset: number): void {
  if (count > LIMITS.syntaxNodes)
    throw new TemplateSyntaxError(`it has more than ${LIMITS.syntaxNodes} tokens. Split it into several.`, offset)
}

const UNCLOSED_COMMENT = 'a comment is never closed. To keep {# as text, put it between {% raw %} and {% endraw %}.'

const BRACKETS = new Map(Object.entries({ '(': 1, '[': 1, '{': 1, ')': -1, ']': -1, '}': -1 }))

function lexCode(text: string, from: number, tokens: Token[], closer: RegExp | undefined, escapes: boolean): number {
  let depth = 0
  for (let offset = from; ;) {
    const lineEnd = closer === END_OF_LINE && depth <= 0 ? matchAt(closer, text, offset) : undefined
    if (lineEnd !== undefined) {
      tokens.push({ type: 'close', text: lineEnd, offset })
      return offset + lineEnd.length
    }
    offset += matchAt(SPACE, text, offset)?.length ?? 0
    if (offset >= text.length) return offset
    const close = closer && depth <= 0 && matchAt(closer, text, offset)
    const token: Token = close ? { type: 'close', text: close, offset } : nextToken(text, offset, escapes)
    refuseTooMany(tokens.push(token), offset)
    offset += token.text.length
    if (close) return offset
    if (token.type === 'symbol') depth += BRACKETS.get(token.text) ?? 0
  }
}

function nextToken(source: string, offset: number, escapes: boolean): Token {
  let text: string | undefined
  if ((text = matchAt(ASCII_NAME, source, offset))) return { type: 'name', text, offset }
  if ((text = matchAt(SYMBOL, source, offset))) return { type: 'symbol', text, offset }
  if ((text = matchAt(STRING, source, offset))) {
    return {
      type: 'string',
      text,
      value: escapes && text.includes('\\') ? decodeEscapes(text.slice(1, -1)) : text.slice(1, -1),
      offset,
    }
  }
  if ((text = matchAt(FLOAT, source, offset))) {
    return { type: 'number', text, value: new Float(Number(text.replaceAll('_', ''))), offset }
  }
  if ((text = matchAt(INTEGER, source, offset))) {
    return { type: 'number', text, value: integer(wholeNumber(text.replaceAll('_', ''))), offset }
  }
  if ((text = matchAt(NAME, source, offset))) return { type: 'name', text, offset }
  const char = source.charAt(offset)
  throw new TemplateSyntaxError(
    `'"`.includes(char) ? 'a string is never closed.' : `unexpected character '${char}'.`,
    offset,
  )
}
