import { randomInt } from 'node:crypto'
import { asDict, asString, iterate } from '../../templating/convert.js'
import { InputError } from '../../values/input-error.js'
import { checkSize } from '../../values/limits.js'
import { parseBoolean } from '../../values/text.js'
import { Undefined, dictOf, fromKey, isDict, tuple, typeName, type Dict, type Value } from '../../values/value.js'
import type { Lookup } from './define.js'

export const list: Lookup = terms => terms

export const items: Lookup = terms => terms.flat()

export const indexedItems: Lookup = terms => terms.flat().map((item, n) => tuple([n, item]))

export const randomChoice: Lookup = terms => (terms.length ? [terms[randomInt(terms.length)] ?? null] : [])

export const dict: Lookup = terms =>
  terms.flatMap(term => Array.from(asDict(term), ([key, value]) => dictOf({ key: fromKey(key), value })))

export const flattened = (terms: Value[]): Value[] =>
  terms.flatMap(term => (Array.isArray(term) ? flattened(term) : [term]))

export const nested: Lookup = terms => {
  const [first, ...others] = terms.map(iterate)
  if (!first) throw new InputError('with_nested requires at least one element in the nested list.')
  checkSize(
    others.reduce((size, each) => size * each.length, first.length),
    'items',
  )
  const rows = others.reduce((sofar, next) => sofar.flatMap(row => next.map(item => [row, item].flat())), first)
  return rows.map(row => iterate(row).flat())
}

export const together: Lookup = terms => {
  if (terms.length === 0) throw new InputError('with_together requires at least one element in each list.')
  const lists = terms.map(iterate)
  const length = Math.max(...lists.map(each => each.length))
  return Array.from({ length }, (_, n) => lists.map(each => each[n] ?? null).flat())
}

export const subelements: Lookup = terms => {
  const [parents, path, flags = new Map(), ...extra] = terms
  if (parents instanceof Undefined) parents.raise()
  if (!(Array.isArray(parents) || isDict(parents)) || path === undefined || extra.length)
    throw new InputError('subelements takes a list or a mapping, the key of a list in each item, and optional flags.')
  if (isDict(parents) && wasSkipped(parents)) return []
  const skipMissing = parseBoolean(asDict(flags).get('skip_missing') ?? false) ?? false
  return [...parents.values()].map(asDict).flatMap(parent => {
    const taken = wasSkipped(parent) ? undefined : takeList(parent, asString(path).split('.'), skipMissing)
    return taken?.children.map(child => tuple([taken.rest, child])) ?? []
  })
}

const wasSkipped = (result: Dict): boolean => (result.get('skipped') ?? false) !== false

/** The list at a path, and a copy of the mapping without it. */
function takeList(from: Dict, [key = '', ...deeper]: string[], skipMissing: boolean): Taken | undefined {
  const value = from.get(key)
  const rest = new Map(from)
  if (value instanceof Undefined) value.raise()
  if (deeper.length && isDict(value)) {
    const inner = takeList(value, deeper, skipMissing)
    return inner && { children: inner.children, rest: rest.set(key, inner.rest) }
  }
  if (!deeper.length && Array.isArray(value)) {
    rest.delete(key)
    return { children: value, rest }
  }
  if (skipMissing && (value === undefined || deeper.length)) return undefined
  if (value === undefined) throw new InputError(`could not find '${key}' key in an item. skip_missing allows that.`)
  throw new InputError(
    `the key ${key} should point to a ${deeper.length ? 'dictionary' : 'list'}, not ${typeName(value)}.`,
  )
}

interface Taken {
  children: Value[]
  rest: Dict
}
