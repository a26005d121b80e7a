import { noteMember } from './forecast/unknown-results.js'
import { InputError } from '../values/input-error.js'
import { checkSize } from '../values/limits.js'
import { bounded, isContainer, isPlain } from '../values/size.js'
import { toText } from '../values/text.js'
import { Float, Template, Undefined, isDict, looksLikeTemplate, toKey, tuple, typeName } from '../values/value.js'
import { Encrypted, type Dict, type Value } from '../values/value.js'
import { getAttribute, getItem, slice } from './access.js'
import { after, mapInOrder, type Awaitable } from './awaitable.js'
import { asDict, asNumber, iterate, truthy } from './convert.js'
import { Callable } from './engine.js'
import { follow, renderTo } from './lazy.js'
import { ANSWERS_FOR_UNDEFINED, undefinedMember } from './legacy.js'
import { invoke, shortName, type Kind } from './library.js'
import { NO_ELSE } from './output.js'
import { calculate } from './python/arithmetic.js'
import { contains, equal, order } from './python/compare.js'
import type { Rendering } from './rendering.js'
import type { Scope } from './scope.js'
import { LOOKUP_FUNCTIONS } from './syntax/parse-expression.js'
import type { Argument, CallArguments, Comparison, Expression } from './syntax/tree.js'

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

/** An expression's value, with all that it holds rendered. */
export const evaluate = (node: Expression, scope: Scope, rendering: Rendering): Awaitable<Value> =>
  after(reach(node, scope, rendering), value => (isPlain(value) ? value : rendering.templar.deep(value)))

/** An expression's value, whose members may be left to render: reading one key leaves its siblings alone. */
export function reach(node: Expression, scope: Scope, rendering: Rendering): Awaitable<Value> {
  switch (node.type) {
    case 'constant':
      return rendering.expandsConstants ? expand(node.value, rendering) : node.value
    case 'name': {
      const own = scope.find(node.name)
      return own === undefined ? rendering.variable(node.name, scope.seesVariables) : own
    }
    case 'attribute':
    case 'item':
      return after(peek(node, scope, rendering), seen =>
        seen === undefined ? reachMember(node, scope, rendering) : seen,
      )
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

function operate(node: Operation, scope: Scope, rendering: Rendering): Awaitable<Value> {
  const of = (inner: Expression): Awaitable<Value> => reach(inner, scope, rendering)
  const whole = (inner: Expression): Awaitable<Value> => evaluate(inner, scope, rendering)
  const from = (inputs: Value[], result: Value): Value => {
    rendering.templar.host.unknowns?.derive(inputs, result)
    return result
  }
  switch (node.type) {
    case 'list':
      return after(mapInOrder(node.items, of), bounded)
    case 'tuple':
      return after(mapInOrder(node.items, of), items => bounded(tuple(items)))
    case 'concat':
      return after(mapInOrder(node.items, whole), items => from(items, concatenate(items)))
    case 'dict': {
      const entries = mapInOrder(node.entries, ([key, value]) =>
        after(after(of(key), toKey), name => after(of(value), item => [name, item] as const)),
      )
      return after(entries, pairs => bounded(new Map(pairs)))
    }
    case 'slice':
      return after(of(node.object), object =>
        after(
          mapInOrder(node.bounds, bound => (bound ? of(bound) : null)),
          bounds => from([object], slice(object, bounds)),
        ),
      )
    case 'not':
      return after(of(node.operand), value => !truthy(value))
    case 'negative':
    case 'positive': {
      const sign = node.type === 'negative' ? -1 : 1
      return after(of(node.operand), value =>
        value instanceof Float ? new Float(sign * asNumber(value)) : calculate(sign < 0 ? '-' : '+', 0, value),
      )
    }
    case 'and':
    case 'or':
      return after(of(node.left), left => (truthy(left) === (node.type === 'and') ? of(node.right) : left))
    case 'arithmetic': {
      const side = node.operator === '+' ? of : whole
      return after(side(node.left), left =>
        after(side(node.right), right => from([left, right], calculate(node.operator, left, right))),
      )
    }
    case 'compare': {
      const holdsFrom = (left: Value, position: number): Awaitable<boolean> => {
        const link = node.rest[position]
        if (!link) return true
        const asksForKey = link.operator.endsWith('in') && position === node.rest.length - 1
        const rendered = after(of(link.right), right =>
          asksForKey && isDict(right) ? right : renderTo(Infinity, right, rendering.templar),
        )
        return after(rendered, right => COMPARE[link.operator](left, right) && holdsFrom(right, position + 1))
      }
      return after(whole(node.first), first => holdsFrom(first, 0))
    }
    case 'conditional':
      return after(of(node.test), test =>
        truthy(test) ? of(node.chosen) : node.otherwise ? of(node.otherwise) : NO_ELSE,
      )
  }
}

function concatenate(values: Value[]): string {
  const texts = values.map(value => (value === NO_ELSE ? '' : toText(value)))
  checkSize(
    texts.reduce((total, text) => total + text.length, 0),
    'textLength',
  )
  return texts.join('')
}

type Member = Expression & { type: 'attribute' | 'item' }

function reachMember(node: Member, scope: Scope, rendering: Rendering): Awaitable<Value> {
  const pick = node.type === 'attribute' ? (from: Value): Value => getAttribute(from, node.name) : getItem
  return after(reach(node.object, scope, rendering), object =>
    after(node.type === 'attribute' ? node.name : evaluate(node.key, scope, rendering), key => {
      const member = pick(object, key)
      const { unknowns } = rendering.templar.host
      if (unknowns) noteMember(unknowns, object, key, member)
      // A list's methods compare its items.
      if (member instanceof Callable && Array.isArray(object))
        return after(renderTo(Infinity, object, rendering.templar), whole => pick(whole, key))
      return renderTo(0, member, rendering.templar)
    }),
  )
}

/** What a path such as `a.b[0]` leads to, if that cannot be altered, so that its variable need not be copied. */
function peek(node: Member, scope: Scope, rendering: Rendering): Awaitable<Value | undefined> {
  let root: Expression = node
  while (root.type === 'attribute' || (root.type === 'item' && root.key.type === 'constant')) root = root.object
  if (root.type !== 'name' || !rendering.wouldCopy(root.name) || scope.find(root.name) !== undefined) return undefined
  const path: Member[] = []
  for (let step: Expression = node; step.type === 'attribute' || step.type === 'item'; step = step.object)
    path.unshift(step)
  const pick = (from: Value, step: Member): Value =>
    step.type === 'attribute' ? getAttribute(from, step.name) : getItem(from, (step.key as { value: Value }).value)
  return after(rendering.original(root.name, scope.seesVariables), start =>
    after(follow(rendering.templar, start, path, pick), found =>
      isContainer(found) || found instanceof Callable ? undefined : found,
    ),
  )
}

/** In a condition or a lookup's argument, Ansible still renders `{{ }}` inside a quoted string. */
const expand = (value: Value, rendering: Rendering): Value | Promise<Value> =>
  typeof value === 'string' &&
  value.includes('}') &&
  looksLikeTemplate(value) &&
  !rendering.templar.host.keepsQuotedText
    ? rendering.templar.force(new Template(value))
    : value

export function evaluateArguments(
  { positional, keyword }: CallArguments,
  scope: Scope,
  rendering: Rendering,
): Awaitable<{ args: Value[]; kwargs: Dict }> {
  const given = { args: [] as Value[], kwargs: new Map() as Dict }
  const take = ({ name, spread, value }: Argument): Awaitable<void> =>
    after(reach(value, scope, rendering), found => {
      if (spread === '*') given.args = given.args.concat(iterate(found))
      else if (spread === '**') for (const [key, item] of asDict(found)) given.kwargs.set(key, item)
      else if (name) given.kwargs.set(name, found)
      else given.args.push(found)
    })
  return after(mapInOrder(keyword.length ? [...positional, ...keyword] : positional, take), () => given)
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
    const isWritten = (each: Argument): boolean => each.value.type === 'constant' && !each.spread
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

/** Decrypted text is a plain string, so this first looks at the variable or member as it was written. */
async function isEncrypted(node: Expression, scope: Scope, rendering: Rendering): Promise<Value> {
  const { templar } = rendering
  let written: Value | undefined
  if (node.type === 'name') written = scope.find(node.name) ?? templar.variables.get(node.name)
  else if (node.type === 'attribute' || node.type === 'item') {
    const key = node.type === 'attribute' ? node.name : await evaluate(node.key, scope, rendering)
    written = getItem(await reach(node.object, scope, rendering), key)
  }
  if (written instanceof Encrypted) return true
  if (node.type === 'constant' || (typeof written === 'string' && templar.host.isAuthored(written))) return false
  return templar.apply('test', 'vault_encrypted', [await reach(node, scope, rendering)])
}

/** `hostvars` and `vars` were always rendered only as far as they were read. */
const isWholeVariable = (node: Expression): boolean => node.type === 'name' && !/^(host)?vars$/.test(node.name)

const ESCAPING_FILTERS = new Set(['e', 'escape', 'forceescape', 'safe', 'tojson'])

/** Escaped text is a plain string, so this looks at the expression that produced it. */
const isEscaped = (node: Expression): boolean => node.type === 'filter' && ESCAPING_FILTERS.has(shortName(node.name))

function applyNamed(node: Expression & { type: Kind }, scope: Scope, rendering: Rendering): Awaitable<Value> {
  const name = shortName(node.name)
  if (node.type === 'test' && name === 'vault_encrypted') return isEncrypted(node.operand, scope, rendering)
  return after(operandOf(node, name, scope, rendering), operand => {
    if (node.type === 'test' && name === 'escaped' && isEscaped(node.operand)) return true
    if (node.type === 'filter' && (name === 'e' || name === 'escape') && isEscaped(node.operand)) return operand
    if (node.args.positional.length + node.args.keyword.length === 0)
      return rendering.templar.apply(node.type, node.name, [operand])
    return after(evaluateArguments(node.args, scope, rendering), ({ args, kwargs }) =>
      rendering.templar.apply(node.type, node.name, [operand, ...args], kwargs),
    )
  })
}

function operandOf(
  { type, operand }: Expression & { type: Kind },
  name: string,
  scope: Scope,
  rendering: Rendering,
): Awaitable<Value> {
  const { templar } = rendering
  const value = reach(operand, scope, rendering)
  if (!templar.host.legacy || !isWholeVariable(operand)) return value
  const takesUndefined = type === 'test' ? ANSWERS_FOR_UNDEFINED.has(name) : name === 'default' || name === 'd'
  return takesUndefined ? after(value, async found => undefinedMember(await templar.deep(found)) ?? found) : value
}
