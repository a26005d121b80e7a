import { InputError } from '../values/input-error.js'
import { checkSize } from '../values/limits.js'
import { bounded, isPlain } from '../values/size.js'
import { toText } from '../values/text.js'
import { Float, Template, Undefined, isLazy, looksLikeTemplate, toKey, tuple, typeName } from '../values/value.js'
import { Encrypted, type Dict, type Value } from '../values/value.js'
import { getAttribute, getItem, slice } from './access.js'
import { calculate } from './arithmetic.js'
import { Callable, after, type Awaitable } from './callable.js'
import { contains, equal, order } from './compare.js'
import { asDict, asNumber, iterate, truthy } from './convert.js'
import { undefinedMember } from './legacy.js'
import { invoke, shortName, type Kind } from './library.js'
import { NO_ELSE } from './output.js'
import { LOOKUP_FUNCTIONS } from './parse-expression.js'
import type { Rendering } from './rendering.js'
import type { Scope } from './scope.js'
import type { CallArguments, Comparison, Expression } from './syntax.js'

const COMPARE: Record<Comparison, (a: Value, b: Value) => boolean> = {
  '==': equal,
  '!=': (a, b) => !equal(a, b),
  '<': (a, b) => order(a, b) < 0,
  '<=': (a, b) => order(a, b) <= 0,
  '>': (a, b) => order(a, b) > 0,
  '>=': (a, b) => order(a, b) >= 0,
  in: (a, b) => contains(b, a),
  'not in': (a, b) => !contains(b, a),
}

export function evaluate(node: Expression, scope: Scope, rendering: Rendering): Awaitable<Value> {
  switch (node.type) {
    case 'constant':
      return rendering.expandsConstants ? expand(node.value, rendering) : node.value
    case 'name':
    case 'attribute':
    case 'item':
      return after(reach(node, scope, rendering), value => (isPlain(value) ? value : rendering.templar.deep(value)))
    case 'call':
      return call(node, scope, rendering)
    case 'filter':
    case 'test':
      return applyNamed(node, scope, rendering)
    default:
      return operate(node, scope, rendering)
  }
}

type Operation = Exclude<Expression, { type: 'constant' | 'name' | 'attribute' | 'item' | 'call' | Kind }>

async function operate(node: Operation, scope: Scope, rendering: Rendering): Promise<Value> {
  const of = (inner: Expression): Awaitable<Value> => evaluate(inner, scope, rendering)
  switch (node.type) {
    case 'list':
      return bounded(await evaluateAll(node.items, scope, rendering))
    case 'tuple':
      return bounded(tuple(await evaluateAll(node.items, scope, rendering)))
    case 'concat': {
      const texts = (await evaluateAll(node.items, scope, rendering)).map(value =>
        value === NO_ELSE ? '' : toText(value),
      )
      checkSize(
        texts.reduce((total, text) => total + text.length, 0),
        'textLength',
      )
      return texts.join('')
    }
    case 'dict': {
      const dict: Dict = new Map()
      for (const [key, value] of node.entries) dict.set(toKey(await of(key)), await of(value))
      return bounded(dict)
    }
    case 'slice': {
      const bounds = node.bounds.map((bound): Expression => bound ?? { type: 'constant', value: null })
      return slice(await of(node.object), await evaluateAll(bounds, scope, rendering))
    }
    case 'not':
      return !truthy(await of(node.operand))
    case 'negative':
    case 'positive': {
      const value = await of(node.operand)
      const sign = node.type === 'negative' ? -1 : 1
      return value instanceof Float ? new Float(sign * asNumber(value)) : calculate(sign < 0 ? '-' : '+', 0, value)
    }
    case 'and':
    case 'or': {
      const left = await of(node.left)
      return truthy(left) === (node.type === 'and') ? of(node.right) : left
    }
    case 'arithmetic':
      return calculate(node.operator, await of(node.left), await of(node.right))
    case 'compare': {
      let left = await of(node.first)
      for (const [operator, operand] of node.rest)
        if (!COMPARE[operator](left, (left = await of(operand)))) return false
      return true
    }
    case 'conditional':
      return truthy(await of(node.test)) ? of(node.chosen) : node.otherwise ? of(node.otherwise) : NO_ELSE
  }
}

async function evaluateAll(nodes: Expression[], scope: Scope, rendering: Rendering): Promise<Value[]> {
  const values: Value[] = []
  for (const node of nodes) values.push(await evaluate(node, scope, rendering))
  return values
}

/** Follows a chain such as `a.b[0]` and renders only what lies on it, so that reading a key leaves its siblings alone. */
function reach(node: Expression, scope: Scope, rendering: Rendering): Awaitable<Value> {
  if (node.type === 'name') {
    const own = scope.find(node.name)
    return own === undefined ? rendering.variable(node.name, scope.seesVariables) : own
  }
  return node.type === 'attribute' || node.type === 'item'
    ? reachMember(node, scope, rendering)
    : evaluate(node, scope, rendering)
}

async function reachMember(
  node: Expression & { type: 'attribute' | 'item' },
  scope: Scope,
  rendering: Rendering,
): Promise<Value> {
  const object = await reach(node.object, scope, rendering)
  const key = node.type === 'attribute' ? node.name : await evaluate(node.key, scope, rendering)
  const pick = (from: Value): Value => (node.type === 'attribute' ? getAttribute(from, node.name) : getItem(from, key))
  const member = pick(object)
  // A method works on the whole of its object.
  if (member instanceof Callable) return pick(await rendering.templar.deep(object))
  return isLazy(member) ? rendering.templar.force(member) : member
}

/** In a condition or a lookup's argument, Ansible still renders `{{ }}` inside a quoted string. */
const expand = (value: Value, rendering: Rendering): Value | Promise<Value> =>
  typeof value === 'string' && value.includes('}') && looksLikeTemplate(value)
    ? rendering.templar.force(new Template(value))
    : value

export async function evaluateArguments(
  syntax: CallArguments,
  scope: Scope,
  rendering: Rendering,
): Promise<{ args: Value[]; kwargs: Dict }> {
  let args: Value[] = []
  const kwargs: Dict = new Map()
  for (const { value, spread } of syntax.positional) {
    const given = await evaluate(value, scope, rendering)
    if (spread) args = args.concat(iterate(given))
    else args.push(given)
  }
  for (const { name, value } of syntax.keyword) {
    const given = await evaluate(value, scope, rendering)
    for (const [key, item] of name === undefined ? asDict(given) : [[name, given] as const]) kwargs.set(key, item)
  }
  return { args, kwargs }
}

export async function call(
  node: Expression & { type: 'call' },
  scope: Scope,
  rendering: Rendering,
  caller?: Callable,
): Promise<Value> {
  const callee = await evaluate(node.callee, scope, rendering)
  if (callee instanceof Undefined) return callee
  if (!(callee instanceof Callable)) throw new InputError(`A ${typeName(callee)} cannot be called.`)
  const { args, kwargs } = await evaluateArguments(node.args, scope, rendering)
  if (caller) kwargs.set('caller', caller)

  const name = node.callee.type === 'name' || node.callee.type === 'attribute' ? node.callee.name : 'The call'
  const isLookup = node.callee.type === 'name' && LOOKUP_FUNCTIONS.includes(name)
  if (isLookup && !rendering.expandsConstants) {
    const isWritten = (each: { value: Expression; spread?: boolean }): boolean =>
      each.value.type === 'constant' && !each.spread
    for (const [n, each] of node.args.positional.entries()) {
      if (isWritten(each) && !node.args.positional.some(other => other.spread))
        args[n] = await expand(args[n] ?? null, rendering)
    }
    for (const each of node.args.keyword) {
      if (each.name && isWritten(each)) kwargs.set(each.name, await expand(kwargs.get(each.name) ?? null, rendering))
    }
  }
  const label =
    isLookup && typeof args[0] === 'string' ? `The lookup '${args[0]}'` : callee.typeName === 'macro' ? '' : `${name}()`
  return invoke(callee, label, { args, kwargs, engine: rendering.templar })
}

/** Decrypted text carries no mark, so this looks at the variable or member as it was written. */
async function isEncrypted(node: Expression, scope: Scope, rendering: Rendering): Promise<Value> {
  let written: Value | undefined
  if (node.type === 'name') written = scope.find(node.name) ?? rendering.templar.variables.get(node.name)
  else if (node.type === 'attribute' || node.type === 'item') {
    const key = node.type === 'attribute' ? node.name : await evaluate(node.key, scope, rendering)
    written = getItem(await reach(node.object, scope, rendering), key)
  }
  if (written instanceof Encrypted) return true
  const value = await reach(node, scope, rendering)
  return value instanceof Undefined && value
}

/** `hostvars` and `vars` were always rendered only as far as they were read. */
const isWholeVariable = (node: Expression): boolean => node.type === 'name' && !/^(host)?vars$/.test(node.name)

const ESCAPING_FILTERS = new Set(['e', 'escape', 'forceescape', 'safe', 'tojson'])

async function applyNamed(
  node: Expression & { type: 'filter' | 'test' },
  scope: Scope,
  rendering: Rendering,
): Promise<Value> {
  const name = shortName(node.name)
  if (node.type === 'test' && name === 'vault_encrypted') return isEncrypted(node.operand, scope, rendering)
  const asksOnlyExistence = node.type === 'test' && (name === 'defined' || name === 'undefined')
  let operand = await (asksOnlyExistence ? reach : evaluate)(node.operand, scope, rendering)
  const { templar } = rendering
  if (templar.host.legacy && (asksOnlyExistence || name === 'default' || name === 'd') && isWholeVariable(node.operand))
    operand = undefinedMember(await templar.deep(operand)) ?? operand

  // Text carries no mark of having been escaped, so that is read off the expression that made it.
  const isEscaped = node.operand.type === 'filter' && ESCAPING_FILTERS.has(shortName(node.operand.name))
  if (isEscaped && node.type === 'test' && name === 'escaped') return true
  if (isEscaped && node.type === 'filter' && (name === 'e' || name === 'escape')) return operand

  if (node.args.positional.length + node.args.keyword.length === 0)
    return templar.apply(node.type, node.name, [operand])
  const { args, kwargs } = await evaluateArguments(node.args, scope, rendering)
  return templar.apply(node.type, node.name, [operand, ...args], kwargs)
}
