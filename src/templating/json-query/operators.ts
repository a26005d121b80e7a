import { checkSize } from '../../values/limits.js'
import { Undefined, isDict, type Value } from '../../values/value.js'
import { truthy } from '../convert.js'
import { equal, order } from '../python/compare.js'
import { queryType, type Query } from './functions.js'

export const current: Query = value => (value instanceof Undefined ? value.raise() : value)

export function pipe(left: Query, right: Query): Query {
  return value => right(current(left(value)))
}

/** Applies `each` to the items of a list that meet the condition, and drops the nulls. */
export function project(each: Query, condition?: Query): Query {
  return list => {
    if (!Array.isArray(list)) return null
    const kept = condition ? list.filter(item => isTrue(condition(item))) : list
    return kept.map(item => each(current(item))).filter(item => item !== null)
  }
}

export const valuesOf: Query = value => (isDict(value) ? [...value.values()] : null)

export const flatten: Query = list => {
  if (!Array.isArray(list)) return null
  const length = list.reduce<number>((total, item) => total + (Array.isArray(item) ? item.length : 1), 0)
  checkSize(length, 'items')
  return list.flat()
}

/** Zero is true in JMESPath. */
export const isTrue = (value: Value): boolean => queryType(value) === 'number' || truthy(value)

export function binary(operator: string, left: Query, right: Query): Query {
  if (operator === '|') return pipe(left, right)
  if (operator !== '&&' && operator !== '||') return value => compare(operator, left(value), right(value))
  return value => {
    const first = left(value)
    return isTrue(first) === (operator === '&&') ? right(value) : first
  }
}

function compare(operator: string, a: Value, b: Value): Value {
  if (operator === '==' || operator === '!=')
    return (queryType(a) === queryType(b) && equal(a, b)) === (operator === '==')
  if (![a, b].every(side => ['number', 'string'].includes(queryType(side)))) return null
  const sign = order(a, b)
  return sign === 0 ? operator.endsWith('=') : sign < 0 === operator.startsWith('<')
}
