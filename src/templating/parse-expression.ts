import type { Value } from '../values/value.js'
import type { Arithmetic, CallArguments, Comparison, Expression, FilterCall } from './syntax.js'
import type { Tokens } from './tokens.js'

const CONSTANTS = new Map<string, Value>(
  Object.entries({ true: true, True: true, false: false, False: false, none: null, None: null }),
)
const COMPARISONS: Comparison[] = ['==', '!=', '<', '<=', '>', '>=', 'in']
const MUTATORS = new Set('append extend insert remove pop popitem clear sort reverse update setdefault'.split(' '))
export const LOOKUP_FUNCTIONS = ['lookup', 'query', 'q']

/** An expression, or several with commas between, which make a tuple. `parse` reads each one. */
export function parseTuple(tokens: Tokens, parse = parseExpression): Expression {
  const first = parse(tokens)
  if (!tokens.at(',')) return first
  const items = [first]
  while (tokens.accept(',') && !tokens.at(')') && !['close', 'end'].includes(tokens.peek().type))
    items.push(parse(tokens))
  return { type: 'tuple', items }
}

export function parseExpression(tokens: Tokens): Expression {
  // A lone value, as most arguments are, need not pass down through every operator's rule.
  if (tokens.peek().value !== undefined && (tokens.at(',', 1) || tokens.at(')', 1))) return parsePrimary(tokens)
  let chosen = parseOr(tokens)
  for (let links = 1; tokens.accept('if'); links = tokens.linked(links)) {
    const test = parseOr(tokens)
    const otherwise = tokens.accept('else') ? tokens.nested(() => parseExpression(tokens)) : undefined
    chosen = { type: 'conditional', test, chosen, otherwise }
  }
  return chosen
}

/** Everything but `a if b else c`, for where an `if` belongs to the statement. */
export function parseOr(tokens: Tokens): Expression {
  let left = parseAnd(tokens)
  for (let links = 1; tokens.accept('or'); links = tokens.linked(links))
    left = { type: 'or', left, right: parseAnd(tokens) }
  return left
}

function parseAnd(tokens: Tokens): Expression {
  let left = parseNot(tokens)
  for (let links = 1; tokens.accept('and'); links = tokens.linked(links))
    left = { type: 'and', left, right: parseNot(tokens) }
  return left
}

function parseNot(tokens: Tokens): Expression {
  if (tokens.accept('not')) return { type: 'not', operand: tokens.nested(() => parseNot(tokens)) }
  const first = parseSum(tokens)
  const rest: [Comparison, Expression][] = []
  for (;;) {
    const operator = tokens.accept('not', 'in') ? 'not in' : tokens.acceptOneOf(COMPARISONS)
    if (!operator) return rest.length ? { type: 'compare', first, rest } : first
    rest.push([operator, parseSum(tokens)])
  }
}

const arithmetic =
  (operators: Arithmetic[], parseOperand: (tokens: Tokens) => Expression) =>
  (tokens: Tokens): Expression => {
    let left = parseOperand(tokens)
    for (let operator, links = 1; (operator = tokens.acceptOneOf(operators)); links = tokens.linked(links)) {
      left = { type: 'arithmetic', operator, left, right: parseOperand(tokens) }
    }
    return left
  }

const parsePower = arithmetic(['**'], tokens => parseFilters(tokens, parseUnary(tokens)))
const parseProduct = arithmetic(['*', '/', '//', '%'], parsePower)
const parseSum = arithmetic(['+', '-'], tokens => {
  const first = parseProduct(tokens)
  const items = [first]
  while (tokens.accept('~')) items.push(parseProduct(tokens))
  return items.length > 1 ? { type: 'concat', items } : first
})

function parseUnary(tokens: Tokens): Expression {
  return tokens.nested(() => {
    if (tokens.accept('-')) return { type: 'negative', operand: parseUnary(tokens) }
    if (tokens.accept('+')) return { type: 'positive', operand: parseUnary(tokens) }
    return parsePostfix(tokens, parsePrimary(tokens))
  })
}

function parsePrimary(tokens: Tokens): Expression {
  const { type, text, value = null } = tokens.peek()
  if (type === 'name') {
    tokens.usage.names.add(tokens.next().text)
    return CONSTANTS.has(text) ? { type: 'constant', value: CONSTANTS.get(text) ?? null } : { type: 'name', name: text }
  }
  if (type === 'number') {
    tokens.next()
    return { type: 'constant', value }
  }
  if (type === 'string') {
    let joined = ''
    while (tokens.peek().type === 'string') joined += tokens.next().value as string
    return { type: 'constant', value: joined }
  }
  if (tokens.accept('(', ')')) return { type: 'tuple', items: [] }
  if (tokens.accept('(')) {
    const inner = parseTuple(tokens)
    tokens.expect(')')
    return inner
  }
  if (tokens.accept('[')) return { type: 'list', items: parseSeparated(tokens, ']', () => parseExpression(tokens)) }
  if (!tokens.accept('{')) tokens.unexpected('an expression')
  const entries = parseSeparated(tokens, '}', (): [Expression, Expression] => {
    const key = parseExpression(tokens)
    tokens.expect(':')
    return [key, parseExpression(tokens)]
  })
  return { type: 'dict', entries }
}

/** Items with commas between, up to and including `closer`. */
export function parseSeparated<T>(tokens: Tokens, closer: string, parseItem: () => T): T[] {
  const items: T[] = []
  while (!tokens.accept(closer)) {
    items.push(parseItem())
    if (!tokens.at(closer) && !tokens.accept(',')) tokens.unexpected(`',' or '${closer}'`)
  }
  return items
}

function parsePostfix(tokens: Tokens, start: Expression): Expression {
  for (let object = start, links = 1; ; links = tokens.linked(links)) {
    if (tokens.accept('.')) {
      if (MUTATORS.has(tokens.peek().text)) tokens.usage.mutates = true
      object =
        tokens.peek().type === 'number'
          ? { type: 'item', object, key: parsePrimary(tokens) }
          : { type: 'attribute', object, name: tokens.name() }
    } else if (tokens.accept('[')) object = parseSubscript(tokens, object)
    else if (tokens.at('(')) object = parseCall(tokens, object)
    else return object
  }
}

function parseSubscript(tokens: Tokens, object: Expression): Expression {
  const bound = (): Expression | undefined => (tokens.at(':') || tokens.at(']') ? undefined : parseExpression(tokens))
  const bounds = [bound()]
  while (bounds.length < 3 && tokens.accept(':')) bounds.push(bound())
  const key = bounds.length === 1 ? (bounds[0] ?? tokens.unexpected('an index')) : undefined
  tokens.expect(']')
  return key ? { type: 'item', object, key } : { type: 'slice', object, bounds }
}

function parseCall(tokens: Tokens, callee: Expression): Expression {
  const args = parseArguments(tokens)
  const first = args.positional[0]?.value
  if (
    callee.type === 'name' &&
    LOOKUP_FUNCTIONS.includes(callee.name) &&
    first?.type === 'constant' &&
    typeof first.value === 'string'
  ) {
    tokens.usage.lookups.add(first.value)
  }
  return { type: 'call', callee, args }
}

function parseArguments(tokens: Tokens): CallArguments {
  const args: CallArguments = { positional: [], keyword: [] }
  if (!tokens.accept('(')) return args
  tokens.nested(() =>
    parseSeparated(tokens, ')', () => {
      if (tokens.accept('**')) return args.keyword.push({ value: parseExpression(tokens) })
      if (tokens.peek().type !== 'name' || !tokens.at('=', 1)) {
        return args.positional.push({ spread: tokens.accept('*'), value: parseExpression(tokens) })
      }
      const name = tokens.name()
      tokens.expect('=')
      return args.keyword.push({ name, value: parseExpression(tokens) })
    }),
  )
  return args
}

function parseFilters(tokens: Tokens, start: Expression): Expression {
  for (let operand = start, links = 1; ; links = tokens.linked(links)) {
    if (tokens.accept('|')) operand = Object.assign(parseFilterCall(tokens), { type: 'filter' as const, operand })
    else if (tokens.accept('is', 'not')) operand = { type: 'not', operand: parseTest(tokens, operand) }
    else if (tokens.accept('is')) operand = parseTest(tokens, operand)
    else if (tokens.at('(')) operand = parseCall(tokens, operand)
    else return operand
  }
}

function parseDottedName(tokens: Tokens): string {
  let name = tokens.name()
  while (tokens.accept('.')) name += `.${tokens.name()}`
  return name
}

export function parseFilterCall(tokens: Tokens): FilterCall {
  const name = parseDottedName(tokens)
  tokens.usage.filters.add(name)
  return { name, args: parseArguments(tokens) }
}

/** A test takes one argument with no brackets, as in `is divisibleby 3`. */
function parseTest(tokens: Tokens, operand: Expression): Expression {
  const name = parseDottedName(tokens)
  tokens.usage.tests.add(name)
  const { type, text } = tokens.peek()
  const isWord = type === 'name' && !['else', 'or', 'and', 'if', 'is'].includes(text)
  if (!isWord && type !== 'string' && type !== 'number' && !tokens.at('[') && !tokens.at('{')) {
    return { type: 'test', operand, name, args: parseArguments(tokens) }
  }
  const value = parsePostfix(tokens, parsePrimary(tokens))
  return { type: 'test', operand, name, args: { positional: [{ value, spread: false }], keyword: [] } }
}
