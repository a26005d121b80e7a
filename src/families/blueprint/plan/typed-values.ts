import { COERCIONS } from '../../../module/coerce.js'
import { canonicalJson, jsonKey, toJson } from '../../../values/json.js'
import { suggest } from '../../../values/suggest.js'
import { parseBoolean, repr, toText } from '../../../values/text.js'
import { userRegExp } from '../../../values/timed-regex.js'
import { Float, isDict, isInteger, typeName, type Dict, type Value } from '../../../values/value.js'
import { typeNamed, type Declaration } from '../parse/types.js'
import type { YamlNode } from '../parse/yaml-node.js'
import { holdsUnknown } from './unknown.js'

/** Each gives undefined for a wrong type. Numbers and booleans may come as text, as they do from `-e`. */
const TYPES = new Map<string, (value: Value) => Value | undefined>([
  // Cloudify takes anything for text, and blueprints count on that.
  ...['string', 'textarea', 'regex'].map(name => [name, (value: Value) => value] as const),
  ['integer', value => (isInteger(value) ? value : (COERCIONS.int(value, {}) as number | undefined))],
  ['float', value => (value instanceof Float ? value : [Number(COERCIONS.float(value, {}))].find(Number.isFinite))],
  ['boolean', parseBoolean],
  ['list', value => (Array.isArray(value) ? value : undefined)],
  ['dict', value => (isDict(value) ? value : undefined)],
])

const isEqual = (a: Value, b: Value): boolean => canonicalJson(toJson(a)) === canonicalJson(toJson(b))
const numberOf = (value: Value | undefined): number => Number(toJson(value ?? null) ?? NaN)
const lengthOf = (value: Value): number =>
  isDict(value) ? value.size : Array.isArray(value) ? value.length : [...toText(value)].length

const CONSTRAINTS: Record<string, (value: Value, bound: YamlNode) => boolean> = {
  equal: (value, bound) => isEqual(value, bound.value),
  valid_values: (value, bound) => bound.items().some(item => isEqual(value, item.value)),
  greater_than: (value, bound) => numberOf(value) > numberOf(bound.value),
  greater_or_equal: (value, bound) => numberOf(value) >= numberOf(bound.value),
  less_than: (value, bound) => numberOf(value) < numberOf(bound.value),
  less_or_equal: (value, bound) => numberOf(value) <= numberOf(bound.value),
  in_range(value, bound) {
    const [least, most] = bound.items()
    return numberOf(value) >= numberOf(least?.value) && numberOf(value) <= numberOf(most?.value)
  },
  length: (value, bound) => lengthOf(value) === numberOf(bound.value),
  min_length: (value, bound) => lengthOf(value) >= numberOf(bound.value),
  max_length: (value, bound) => lengthOf(value) <= numberOf(bound.value),
  pattern: (value, bound) => userRegExp(`^(?:${bound.text()})`, '').test(toText(value)),
}

export interface Typing {
  dataTypes: Map<string, YamlNode>
  evaluate(yaml: YamlNode): Value
  /** Where a wrong type is reported. */
  at: YamlNode
}

/** The value as its declaration wants it, with a data type's defaults filled in. Messages never quote it. */
export function conform(value: Value, declaration: Declaration, label: string, typing: Typing): Value {
  const isOpen = value === null || (typeof value === 'string' && holdsUnknown(value))
  const typed = isOpen || !declaration.type ? value : ofType(value, declaration, declaration.type, label, typing)
  for (const constraint of isOpen ? [] : declaration.yaml.get('constraints').items()) {
    for (const [name, bound] of constraint.only([...Object.keys(CONSTRAINTS), 'error_message']).entries()) {
      if (CONSTRAINTS[name]?.(typed, bound) === false)
        throw bound.error(`The ${label} breaks the constraint ${name}: ${repr(bound.value)}.`)
    }
  }
  return typed
}

function ofType(value: Value, declaration: Declaration, type: YamlNode, label: string, typing: Typing): Value {
  const wrongType = (): Error =>
    typing.at.error(`The ${label} must be of type ${type.text()}, but it is of type ${typeName(value)}.`)
  const convert = TYPES.get(type.text())
  if (convert) {
    const converted = convert(value)
    if (converted === undefined) throw wrongType()
    return converted
  }
  // The plugins' data types are checked by the modules that get them.
  if (type.text().startsWith('cloudify.') && !typing.dataTypes.has(type.text())) return value

  const { properties } = typeNamed(type, typing.dataTypes, 'data type')
  if (!isDict(value)) throw wrongType()
  for (const key of Array.from(value.keys(), jsonKey)) {
    if (!properties.has(key))
      throw typing.at.error(`The ${label} cannot have '${key}'.${suggest(key, properties.keys())}`)
  }
  const whole: Dict = new Map()
  const defaults = declaration.default?.value instanceof Map ? declaration.default : undefined
  for (const [key, field] of properties) {
    const fallback = defaults?.has(key) ? defaults.get(key) : field.default
    const isNested = field.required && field.type && typing.dataTypes.has(field.type.text())
    const item = value.has(key)
      ? value.get(key)
      : fallback
        ? typing.evaluate(fallback)
        : isNested
          ? new Map()
          : undefined
    if (item !== undefined) whole.set(key, conform(item, field, `'${key}' of the ${label}`, typing))
    else if (field.required) throw typing.at.error(`The ${label} lacks '${key}'.`)
  }
  return whole
}
