import { DEFAULT_SYNTAX, readHeader, type SyntaxOptions } from './delimiters.js'
import { lexExpression, lexTemplate } from './lexer.js'
import { parseTuple } from './parse-expression.js'
import { parseBody } from './parse-statement.js'
import { Tokens } from './tokens.js'
import type { Expression, ParsedTemplate, Usage } from './tree.js'

export interface ParsedExpression extends Usage {
  expression: Expression
}

const CACHE_SIZE = 20_000

/**
 * Keeps the tree of a text that is met a second time, as in a loop or for another host. Most are met once, and their
 * trees would only burden the garbage collector.
 */
function cached<T>(parse: (text: string) => T): (text: string) => T {
  const cache = new Map<string, T | null>()
  return text => {
    const known = cache.get(text)
    if (known) return known
    const parsed = parse(text)
    if (cache.size >= CACHE_SIZE) cache.clear()
    cache.set(text, known === null ? parsed : null)
    return parsed
  }
}

export const withUnixNewlines = (text: string): string => text.replace(/\r\n?/g, '\n')

function parse(source: string, base: SyntaxOptions, rawBackslashes: boolean): ParsedTemplate {
  const text = withUnixNewlines(source)
  const { options, start } = readHeader(text, base)
  const trimmed = text.endsWith('\n') && !options.keep_trailing_newline ? text.slice(0, -1) : text
  const tokens = new Tokens(lexTemplate(trimmed, start, options, rawBackslashes))
  return Object.assign(tokens.usage, { body: parseBody(tokens) })
}

/** A template written in a playbook or vars file. */
export const parseInline = cached(text => parse(text, DEFAULT_SYNTAX, true))

const parseUsualFile = cached(text => parse(text, DEFAULT_SYNTAX, false))

export const parseFile = (text: string, options: SyntaxOptions): ParsedTemplate =>
  options === DEFAULT_SYNTAX ? parseUsualFile(text) : parse(text, options, false)

/** A condition, or any other expression with no braces around it. */
export const parseBare = cached((text): ParsedExpression => {
  const tokens = new Tokens(lexExpression(text))
  const expression = parseTuple(tokens)
  if (tokens.peek().type !== 'end') tokens.unexpected('the end of the expression')
  return Object.assign(tokens.usage, { expression })
})
