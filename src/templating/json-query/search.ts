import { InputError } from '../../values/input-error.js'
import { checkSize } from '../../values/limits.js'
import { bounded } from '../../values/size.js'
import { Undefined, isDict, type Value } from '../../values/value.js'
import { slice } from '../access.js'
import { truthy } from '../convert.js'
import { equal, order } from '../python/compare.js'
import { callFunction, queryType } from './functions.js'
import { parseQuery, type QueryNode } from './parse.js'

/** Evaluates JMESPath as Python's library does. */
export function search(data: Value, expression: string): Value {
  const { root, literals } = parseQuery(expression)

  const visit = (node: QueryNode, value: Value): Value => {
    if (value instanceof Undefined) value.raise()
    switch (node.type) {
      case 'Identity':
      case 'Current':
        return value
      case 'Literal':
        return literals[node.value] ?? null
      case 'Field':
        return isDict(value) ? (value.get(node.name) ?? null) : null
      case 'Index':
        return Array.isArray(value) ? (value.at(node.value) ?? null) : null
      case 'Slice':
        return Array.isArray(value) ? slice(value, node.children) : null
      case 'Subexpression':
      case 'IndexExpression':
      case 'Pipe':
        return visit(node.children[1], visit(node.children[0], value))
      case 'Flatten': {
        const list = visit(node.children[0], value)
        if (!Array.isArray(list)) return null
        checkSize(
          list.reduce<number>((total, item) => total + (Array.isArray(item) ? item.length : 1), 0),
          'items',
        )
        return list.flat()
      }
      case 'Projection':
      case 'ValueProjection':
      case 'FilterProjection': {
        const [source, each, condition] = node.children
        const base = visit(source, value)
        const items = node.type === 'ValueProjection' ? isDict(base) && [...base.values()] : base
        if (!Array.isArray(items)) return null
        const kept = condition ? items.filter(item => holds(visit(condition, item))) : items
        return kept.map(item => visit(each, item)).filter(item => item !== null)
      }
      case 'NotExpression':
        return !holds(visit(node.children[0], value))
      case 'OrExpression':
      case 'AndExpression': {
        const left = visit(node.children[0], value)
        return holds(left) === (node.type === 'AndExpression') ? visit(node.children[1], value) : left
      }
      case 'Comparator':
        return compare(node.name, visit(node.children[0], value), visit(node.children[1], value))
      case 'MultiSelectList':
        return value === null ? null : bounded(node.children.map(child => visit(child, value)))
      case 'MultiSelectHash':
        return value === null
          ? null
          : bounded(new Map(node.children.map(pair => [pair.name, visit(pair.value, value)])))
      case 'Function':
        return callFunction(
          node.name,
          node.children.map(child =>
            child.type === 'ExpressionReference' ? item => visit(child.children[0], item) : visit(child, value),
          ),
        )
      default:
        throw new InputError(`invalid JMESPath '${expression}'.`)
    }
  }
  return visit(root, data)
}

/** Zero is true in JMESPath. */
const holds = (value: Value): boolean => queryType(value) === 'number' || truthy(value)

function compare(operator: string, a: Value, b: Value): Value {
  if (operator === 'EQ' || operator === 'NE')
    return (queryType(a) === queryType(b) && equal(a, b)) === (operator === 'EQ')
  if (![a, b].every(side => ['number', 'string'].includes(queryType(side)))) return null
  const sign = order(a, b)
  return sign === 0 ? operator.endsWith('E') : sign < 0 === operator.startsWith('L')
}
