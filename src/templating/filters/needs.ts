import { isDict, toKey, type Dict, type Value } from '../../values/value.js'
import { keysOf } from '../access.js'
import { mapInOrder } from '../awaitable.js'
import { needing, shallow, type Library } from '../callable.js'
import { asList } from '../convert.js'
import type { Call, Callable, Engine } from '../engine.js'
import { holdsLazy, mapMembers, renderTo } from '../lazy.js'

const whole = async ({ args, engine }: Call): Promise<Value[]> => asList(await engine.deep(args))

/** Renders what a path leads to, and leaves the members beside it. */
async function along(value: Value, [key, ...rest]: Value[], engine: Engine): Promise<Value> {
  const own = await renderTo(0, value, engine)
  if (key === undefined || !isDict(own)) return engine.deep(own)
  const member = own.get(toKey(key))
  if (member === undefined || !holdsLazy(own)) return own
  return new Map(own).set(toKey(key), await along(member, rest, engine))
}

/** A filter that goes through a mapping's keys, or through one `attribute` of each item. */
async function byAttribute(call: Call, attribute = call.kwargs.get('attribute') ?? null): Promise<Value[]> {
  const { engine } = call
  const [items = null, ...others] = call.args
  const rest = asList(await engine.deep(others))
  if (isDict(items)) return [items, ...rest]
  if (typeof attribute !== 'string' || attribute.includes(',') || !Array.isArray(items)) return whole(call)
  return [await mapMembers(items, item => along(item, keysOf(attribute), engine)), ...rest]
}

/** Renders the items of a list, and those of the lists in it. */
async function nestedLists(value: Value, engine: Engine): Promise<Value> {
  const own = await renderTo(0, value, engine)
  return Array.isArray(own) && holdsLazy(own) ? mapMembers(own, item => nestedLists(item, engine)) : own
}

/** Renders each mapping's members, and goes on into those that more than one has a mapping for. */
async function overlapping(dicts: Dict[], engine: Engine): Promise<Dict[]> {
  const copies = await mapInOrder(dicts, async dict => new Map((await renderTo(1, dict, engine)) as Dict))
  for (const key of new Set(copies.flatMap(copy => [...copy.keys()]))) {
    const holders = copies.filter(copy => isDict(copy.get(key)))
    if (holders.length < 2) continue
    const members = await overlapping(
      holders.map(holder => holder.get(key) as Dict),
      engine,
    )
    holders.forEach((holder, n) => holder.set(key, members[n] ?? null))
  }
  return copies
}

/** To merge lists, `combine` compares whole mappings. */
async function combined(call: Call): Promise<Value[]> {
  const terms = asList(await nestedLists(call.args, call.engine)).flat()
  return terms.every(isDict) && !call.kwargs.has('list_merge') ? overlapping(terms, call.engine) : whole(call)
}

const each = (names: string, narrow: (filter: Callable) => Callable): [string, typeof narrow][] =>
  names.split(' ').map(name => [name, narrow])

const NEEDS = [
  ...each('zip zip_longest product permutations combinations batch slice random shuffle', shallow),
  ...each('items2dict', filter => shallow(filter, 2)),
  ...each('sort unique join sum min max', filter => needing(filter, byAttribute)),
  ...each('groupby', filter => needing(filter, call => byAttribute(call, call.args[1]))),
  ...each('flatten', filter => needing(filter, async call => asList(await nestedLists(call.args, call.engine)))),
  ...each('combine', filter => needing(filter, combined)),
]

/** The filters, of which those named above render only the members that they look at. */
export function withNeeds(filters: Library): Library {
  for (const [name, narrow] of NEEDS) if (filters[name]) filters[name] = narrow(filters[name])
  return filters
}
