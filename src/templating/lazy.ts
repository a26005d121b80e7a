import { isContainer, sizeOf } from '../values/size.js'
import { Computed, LazyDict, Template, Tuple, isDict, isLazy, type Dict, type Value } from '../values/value.js'
import { after, type Awaitable } from './awaitable.js'
import type { Engine, Evaluator } from './engine.js'

export const holdsLazy = (value: Value): value is Value[] | Dict => isContainer(value) && sizeOf(value).holdsLazy

/** A tuple stays one, and so does one of `groupby`'s pairs. */
const listLike = (model: Value[], items: Value[]): Value[] =>
  model instanceof Tuple ? (model.constructor as typeof Tuple).from(items) : items

export async function mapMembers(
  container: Value[] | Dict,
  convert: (member: Value) => Awaitable<Value>,
): Promise<Value> {
  const converted: Dict = new Map()
  for (const [key, member] of container.entries())
    converted.set(key, typeof member === 'object' ? await convert(member) : member)
  if (isDict(container)) return converted
  return listLike(container, [...converted.values()])
}

/** Renders a value's own template, and `depth` levels of its members. */
export function renderTo(depth: number, value: Value, engine: Engine): Awaitable<Value> {
  if (isLazy(value)) return engine.member(value).then(own => renderTo(depth, own, engine))
  if (depth === 0 || !holdsLazy(value)) return value
  return depth === Infinity ? engine.deep(value) : mapMembers(value, member => renderTo(depth - 1, member, engine))
}

/** Reads one member after another, and renders only those. */
export function follow<K>(
  engine: Engine,
  start: Value,
  keys: K[],
  pick: (object: Value, key: K) => Value,
): Awaitable<Value> {
  return keys.reduce<Awaitable<Value>>(
    (found, key) => after(found, object => renderTo(0, pick(object, key), engine)),
    renderTo(0, start, engine),
  )
}

/** The same list or mapping with other members. Any other value is left as it is. */
export function withMembers(value: Value, convert: (member: Value) => Value): Value {
  if (value instanceof LazyDict) return value.map(convert)
  if (isDict(value)) return new Map(Array.from(value, ([key, member]) => [key, convert(member)]))
  return Array.isArray(value) ? listLike(value, value.map(convert)) : value
}

/** A value whose templates see the variables that `within` gives them, whoever reads it. */
export function bound(value: Value, within: (reader: Evaluator) => Evaluator): Value {
  if (isLazy(value)) return new Computed(async reader => bound(await within(reader as Evaluator).force(value), within))
  return holdsLazy(value) ? withMembers(value, member => bound(member, within)) : value
}

/** Two variables that name one mapping each render its members for themselves, and so draw their own random values. */
export function withOwnTemplates(value: Value): Value {
  if (value instanceof Template) return new Template(value.text, value.location, value.original ?? value)
  return holdsLazy(value) ? withMembers(value, withOwnTemplates) : value
}

const copy = (value: Value): Value => withMembers(value, copy)

/** A copy that a template may alter. Of `hostvars` and `vars`, only the variables that it reads are copied. */
export async function ownCopy(value: Value, engine: Engine): Promise<Value> {
  if (!(value instanceof LazyDict)) return copy(await engine.deep(value))
  return value.map(member => {
    let own: Promise<Value> | undefined
    return new Computed(() => (own ??= Promise.resolve(renderTo(0, member, engine)).then(got => ownCopy(got, engine))))
  })
}
