import { suggest } from '../../values/suggest.js'
import { TemplateSyntaxError } from '../errors.js'
import { parseExpression, parseFilterCall, parseOr, parseSeparated, parseTuple } from './parse-expression.js'
import type { Tokens } from './tokens.js'
import type { Assignee, Expression, FilterCall, MacroSyntax, Statement } from './tree.js'

/** Statements up to one of the tags in `ends`, whose name is left to be read. With none, up to the end. */
export function parseBody(tokens: Tokens, ...ends: string[]): Statement[] {
  const body: Statement[] = []
  for (;;) {
    const { type, text, offset } = tokens.next()
    if (type === 'end')
      return ends.length ? tokens.fail(`the template ends where {% ${ends.at(-1)} %} is still needed.`) : body
    if (type === 'text') {
      body.push({ type: 'text', text })
      continue
    }
    if (type === 'print') body.push({ type: 'output', value: parseTuple(tokens), offset })
    else if (ends.some(end => tokens.at(end))) return body
    else body.push(tokens.nested(() => parseTag(tokens, offset, ends)))
    tokens.close()
  }
}

function parseTag(tokens: Tokens, offset: number, ends: string[]): Statement {
  const name = tokens.name()
  const parse = TAGS.get(name)
  if (parse) return parse(tokens, offset)
  throw new TemplateSyntaxError(`unknown tag '${name}'.${suggest(name, [...ends, ...TAGS.keys()])}`, offset)
}

/** The rest of an opening tag, the body, and the name of the tag that ends it. */
function parseSuite(tokens: Tokens, ...ends: string[]): { body: Statement[]; end: string } {
  tokens.accept(':')
  tokens.close()
  return { body: parseBody(tokens, ...ends), end: tokens.name() }
}

function parseIf(tokens: Tokens, offset: number): Statement {
  const test = parseTuple(tokens, parseOr)
  const { body, end } = parseSuite(tokens, 'elif', 'else', 'endif')
  const otherwise =
    end === 'elif' ? [parseIf(tokens, tokens.peek().offset)] : end === 'else' ? parseSuite(tokens, 'endif').body : []
  return { type: 'if', test, body, otherwise, offset }
}

function parseFor(tokens: Tokens, offset: number): Statement {
  const target = parseAssignee(tokens)
  tokens.expect('in')
  const source = parseTuple(tokens, parseOr)
  const filter = tokens.accept('if') ? parseExpression(tokens) : undefined
  const recursive = tokens.accept('recursive')
  tokens.loops++
  const { body, end } = parseSuite(tokens, 'else', 'endfor')
  tokens.loops--
  const otherwise = end === 'else' ? parseSuite(tokens, 'endfor').body : []
  return { type: 'for', target, source, filter, recursive, body, otherwise, offset }
}

const parseJump =
  (type: 'break' | 'continue') =>
  (tokens: Tokens, offset: number): Statement =>
    tokens.loops ? { type, offset } : tokens.fail(`{% ${type} %} must stand in a for loop.`)

/** A body that is rendered by itself, which no `break` can leave. */
function parseApart(tokens: Tokens, end: string): Statement[] {
  const { loops } = tokens
  tokens.loops = 0
  const { body } = parseSuite(tokens, end)
  tokens.loops = loops
  return body
}

function parseAssignee(tokens: Tokens): Assignee {
  const single = (): Assignee => {
    if (!tokens.accept('(')) return { name: tokens.name(), attribute: tokens.accept('.') ? tokens.name() : undefined }
    const inner = tokens.nested(() => parseAssignee(tokens))
    tokens.expect(')')
    return inner
  }
  const first = single()
  if (!tokens.at(',')) return first
  const targets = [first]
  while (tokens.accept(',') && !tokens.at('in') && !tokens.at(')') && !tokens.at('=')) targets.push(single())
  return targets
}

function parseFilterChain(tokens: Tokens, filters: FilterCall[] = []): FilterCall[] {
  while (tokens.accept('|')) filters.push(parseFilterCall(tokens))
  return filters
}

function parseSet(tokens: Tokens, offset: number): Statement {
  const target = parseAssignee(tokens)
  if (tokens.accept('=')) return { type: 'set', target, value: parseTuple(tokens), offset }
  return { type: 'capture', target, filters: parseFilterChain(tokens), body: parseApart(tokens, 'endset'), offset }
}

function parseFilterBlock(tokens: Tokens, offset: number): Statement {
  const filters = parseFilterChain(tokens, [parseFilterCall(tokens)])
  return { type: 'capture', filters, body: parseApart(tokens, 'endfilter'), offset }
}

function parseWith(tokens: Tokens, offset: number): Statement {
  const assignments: [Assignee, Expression][] = []
  while (tokens.peek().type !== 'close') {
    if (assignments.length) tokens.expect(',')
    const target = parseAssignee(tokens)
    tokens.expect('=')
    assignments.push([target, parseExpression(tokens)])
  }
  return { type: 'with', assignments, body: parseSuite(tokens, 'endwith').body, offset }
}

const parseParameters = (tokens: Tokens): MacroSyntax['parameters'] =>
  parseSeparated(tokens, ')', () => ({
    name: tokens.name(),
    fallback: tokens.accept('=') ? parseExpression(tokens) : undefined,
  }))

function parseMacro(tokens: Tokens): Statement {
  const name = tokens.name()
  tokens.expect('(')
  return { type: 'macro', macro: { name, parameters: parseParameters(tokens), body: parseApart(tokens, 'endmacro') } }
}

function parseCallBlock(tokens: Tokens, offset: number): Statement {
  const parameters = tokens.accept('(') ? parseParameters(tokens) : []
  const call = parseExpression(tokens)
  if (call.type !== 'call') return tokens.fail('{% call %} needs a call to a macro.')
  return { type: 'call', call, caller: { name: 'caller', parameters, body: parseApart(tokens, 'endcall') }, offset }
}

function parseBlock(tokens: Tokens): Statement {
  const name = tokens.name()
  tokens.accept('scoped')
  tokens.accept('required')
  const body = parseApart(tokens, 'endblock')
  tokens.accept(name)
  return { type: 'block', name, body }
}

/** Another template may alter what it is handed. */
function parseSource(tokens: Tokens): Expression {
  tokens.usage.mutates = true
  return parseExpression(tokens)
}

const parseContext = (tokens: Tokens, fallback: boolean): boolean =>
  tokens.accept('with', 'context') || (!tokens.accept('without', 'context') && fallback)

function parseInclude(tokens: Tokens, offset: number): Statement {
  const source = parseSource(tokens)
  return {
    type: 'include',
    source,
    ignoreMissing: tokens.accept('ignore', 'missing'),
    withContext: parseContext(tokens, true),
    offset,
  }
}

function parseImport(tokens: Tokens, offset: number): Statement {
  const source = parseSource(tokens)
  tokens.expect('as')
  return { type: 'import', source, as: tokens.name(), withContext: parseContext(tokens, false), offset }
}

function parseFrom(tokens: Tokens, offset: number): Statement {
  const source = parseSource(tokens)
  tokens.expect('import')
  const names: [string, string][] = []
  do {
    if (tokens.at(tokens.word, 'context')) break
    const name = tokens.name()
    names.push([name, tokens.accept('as') ? tokens.name() : name])
  } while (tokens.accept(','))
  return { type: 'import', source, as: names, withContext: parseContext(tokens, false), offset }
}

const TAGS = new Map<string, (tokens: Tokens, offset: number) => Statement>([
  ['if', parseIf],
  ['for', parseFor],
  ['set', parseSet],
  ['filter', parseFilterBlock],
  ['with', parseWith],
  ['macro', parseMacro],
  ['call', parseCallBlock],
  ['block', parseBlock],
  ['include', parseInclude],
  ['import', parseImport],
  ['from', parseFrom],
  ['extends', (tokens, offset) => ({ type: 'extends', source: parseSource(tokens), offset })],
  // Those of Jinja's extensions `do` and `loopcontrols`.
  ['do', (tokens, offset) => ({ type: 'do', value: parseTuple(tokens), offset })],
  ['break', parseJump('break')],
  ['continue', parseJump('continue')],
  ['print', (tokens, offset) => ({ type: 'output', value: parseTuple(tokens), offset })],
])
