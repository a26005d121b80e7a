import type { Value } from '../../values/value.js'
import type { Tokens } from './tokens.js'
import type { Arithmetic, CallArguments, Comparison, Expression, FilterCall } from './tree.js'

const CONSTANTS = new Map<string, Value>(
  Object.entries({ true: true, True: true, false: false, False: false, none: null, None: null }),
)
/** The operators, from the loosest to the tightest. The `not` here is the one before an operand. */
const LEVELS = ['or', 'and', 'not', '==,!=,<,<=,>,>=,in,not in', '+,-', '~', '*,/,//,%', '**']
const PRECEDENCE = new Map(LEVELS.flatMap((level, n) => level.split(',').map(operator => [operator, n])))
const [NOT, COMPARISON] = [2, 3]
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
  let chosen = parseOr(tokens)
  for (let links = 1; tokens.accept('if'); links = tokens.linked(links)) {
    const test = parseOr(tokens)
    const otherwise = tokens.accept('else') ? tokens.nested(() => parseExpression(tokens)) : undefined
    chosen = { type: 'conditional', test, chosen, otherwise }
  }
  return chosen
}

/** Everything but `a if b else c`, for where an `if` belongs to the statement. */
export const parseOr = (tokens: Tokens): Expression => parseOperators(tokens, 0)

/** An operand, and the operators after it that are of the level `loosest` or tighter. */
function parseOperators(tokens: Tokens, loosest: number): Expression {
  let left: Expression =
    loosest <= NOT && tokens.accept('not')
      ? { type: 'not', operand: tokens.nested(() => parseOperators(tokens, NOT)) }
      : parseFilters(tokens, parseUnary(tokens))
  // `a < b < c` and `a ~ b ~ c` are one node each, but `(a < b) < c` is two.
  let made: Expression | undefined
  for (let links = 1; ; links = tokens.linked(links)) {
    const operator = tokens.at('not', 'in') ? 'not in' : tokens.word
    const level = PRECEDENCE.get(operator)
    if (level === undefined || level < loosest || level === NOT) return left
    tokens.next()
    if (operator === 'not in') tokens.next()
    const right = parseOperators(tokens, level + 1)
    if (operator === 'or' || operator === 'and') made = { type: operator, left, right }
    else if (operator === '~') {
      if (made?.type !== 'concat') made = { type: 'concat', items: [left] }
      made.items.push(right)
    } else if (level === COMPARISON) {
      if (made?.type !== 'compare') made = { type: 'compare', first: left, rest: [] }
      made.rest.push({ operator: operator as Comparison, right })
    } else made = { type: 'arithmetic', operator: operator as Arithmetic, left, right }
    left = made
  }
}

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
    tokens.next()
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
    tokens.usage.lookups.push(first.value)
  }
  return { type: 'call', callee, args }
}

function parseArguments(tokens: Tokens): CallArguments {
  const args: CallArguments = { positional: [], keyword: [] }
  if (!tokens.accept('(')) return args
  tokens.nested(() =>
    parseSeparated(tokens, ')', () => {
      if (tokens.accept('**')) return args.keyword.push({ value: parseExpression(tokens), spread: '**' })
      if (tokens.accept('*')) return args.positional.push({ value: parseExpression(tokens), spread: '*' })
      if (tokens.peek().type !== 'name' || !tokens.at(tokens.word, '='))
        return args.positional.push({ value: parseExpression(tokens) })
      const name = tokens.name()
      if (args.keyword.some(each => each.name === name)) tokens.fail(`keyword argument repeated: ${name}.`)
      tokens.expect('=')
      return args.keyword.push({ name, value: parseExpression(tokens) })
    }),
  )
  return args
}

function parseFilters(tokens: Tokens, start: Expression): Expression {
  for (let operand = start, links = 1; ; links = tokens.linked(links)) {
    if (tokens.accept('|')) {
      const { name, args } = parseFilterCall(tokens)
      operand = { type: 'filter', operand, name, args }
    } else if (tokens.accept('is', 'not')) operand = { type: 'not', operand: parseTest(tokens, operand) }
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
  tokens.usage.filters.push(name)
  return { name, args: parseArguments(tokens) }
}

/** A test takes one argument with no brackets, as in `is divisibleby 3`. */
function parseTest(tokens: Tokens, operand: Expression): Expression {
  const name = parseDottedName(tokens)
  tokens.usage.tests.push(name)
  const { type, text } = tokens.peek()
  const isWord = type === 'name' && !['else', 'or', 'and', 'if', 'is'].includes(text)
  if (!isWord && type !== 'string' && type !== 'number' && !tokens.at('[') && !tokens.at('{')) {
    return { type: 'test', operand, name, args: parseArguments(tokens) }
  }
  const value = parsePostfix(tokens, parsePrimary(tokens))
  return { type: 'test', operand, name, args: { positional: [{ value }], keyword: [] } }
}
