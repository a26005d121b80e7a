import { InputError } from '../../../values/input-error.js'
import { checkSize } from '../../../values/limits.js'
import { tuple, type Value } from '../../../values/value.js'
import { builtin, type Library } from '../../callable.js'
import { asInteger, iterate, present, truthy } from '../../convert.js'

function zip(lists: Value[][], length: number, filler: Value = null): Value[] {
  checkSize(length * lists.length, 'items')
  return Array.from({ length }, (_, n) =>
    tuple(lists.map(list => (n < list.length ? present(list[n] ?? null) : filler))),
  )
}

function natural(value: Value): number {
  if (asInteger(value) < 0) throw new InputError('the count cannot be negative.')
  checkSize(asInteger(value), 'items')
  return asInteger(value)
}

/** Every row of `length` items. `choices` gives the items that may come next, and examines `scanned` items to do so. */
function rows<T>(length: number, choices: (picked: T[]) => T[], scanned = 0): T[][] {
  let made: T[][] = [[]]
  for (let n = 0, work = 0; n < length; n++) {
    made = made.flatMap(picked => {
      const next = choices(picked)
      checkSize((work += next.length * Math.ceil((n + 1) / 8) + scanned / 64), 'items')
      return next.map(choice => [...picked, choice])
    })
  }
  return made
}

function arrangements(
  items: Value[],
  length: number,
  mayFollow: (picked: number[], index: number) => boolean,
): Value[] {
  if (length > items.length) return []
  const indexes = [...items.keys()]
  return rows<number>(length, picked => indexes.filter(index => mayFollow(picked, index)), items.length).map(row =>
    tuple(row.map(index => items[index] ?? null)),
  )
}

const lengths = (lists: Value[][]): number[] => lists.map(list => list.length)

export const COMBINATION_FILTERS: Library = {
  zip: builtin('*lists, strict=', (given, strict = false) => {
    const lists = iterate(given).map(iterate)
    if (truthy(strict) && new Set(lengths(lists)).size > 1) throw new InputError('the lists differ in length.')
    return zip(lists, Math.min(...lengths(lists)))
  }),
  zip_longest: builtin('*lists, fillvalue=', (given, filler) => {
    const lists = iterate(given).map(iterate)
    return zip(lists, Math.max(...lengths(lists)), filler)
  }),
  product: builtin('*lists, repeat=', (given, repeat = 1) => {
    const lists = iterate(given).map(iterate)
    return rows<Value>(lists.length * natural(repeat), picked => lists[picked.length % lists.length] ?? []).map(tuple)
  }),
  permutations: builtin('iterable, r=', (value, length = null) =>
    arrangements(iterate(value), natural(length ?? iterate(value).length), (picked, index) => !picked.includes(index)),
  ),
  combinations: builtin('iterable, r', (value, length) => {
    const spare = iterate(value).length - natural(length)
    const mayFollow = (picked: number[], index: number): boolean =>
      index > (picked.at(-1) ?? -1) && index <= spare + picked.length
    return arrangements(iterate(value), natural(length), mayFollow)
  }),
}
