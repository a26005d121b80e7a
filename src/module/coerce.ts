import { expandPath } from '../machine/files/expand-path.js'
import { readJsonValue } from '../values/json-reader.js'
import { jsonKey, stringifyJson, toJson, type Json } from '../values/json.js'
import { parseBoolean, toText } from '../values/text.js'
import { Float, isDict, isInteger, type Dict, type Value } from '../values/value.js'
import { readPlaybookYaml } from '../yaml/playbook.js'
import type { ArgumentSpec } from './schema.js'

type Coercion = (value: Value, env: NodeJS.ProcessEnv) => Json | Value | undefined

/** Ansible's conversions, since `k=v` arguments arrive as text. Each gives undefined if it cannot convert. */
export const COERCIONS: Record<ArgumentSpec['type'], Coercion> = {
  str: toText,
  path: (value, env) => (Array.isArray(value) || isDict(value) ? undefined : expandPath(toText(value), env)),
  bool: parseBoolean,
  int: value => [asNumber(value)].find(Number.isSafeInteger),
  float: asNumber,
  list: value => asList(value)?.map(toJson),
  dict: value => {
    const dict = asDict(value)
    return dict && toJson(dict)
  },
  strings: value => {
    const dict = asDict(value)
    return dict && Object.fromEntries(Array.from(dict, ([key, item]) => [jsonKey(key), asString(item)]))
  },
  raw: toJson,
  value: value => value,
  templates: toJson,
}

export const TYPE_WORDS: Record<ArgumentSpec['type'], string> = {
  str: 'text',
  path: 'a path',
  bool: 'true or false',
  int: 'a whole number',
  float: 'a number',
  list: 'a list',
  dict: 'a mapping',
  strings: 'a mapping',
  raw: 'plain data',
  value: 'any value',
  templates: 'template files',
}

function asNumber(value: Value): number | undefined {
  if (value instanceof Float) return value.value
  if (isInteger(value)) return Number(value)
  return typeof value === 'string' && /^\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*$/i.test(value)
    ? Number(value)
    : undefined
}

export function asList(value: Value): Value[] | undefined {
  if (Array.isArray(value)) return value
  if (typeof value === 'string') return value.split(',')
  return isDict(value) ? undefined : [toText(value)]
}

export function asDict(value: Value): Dict | undefined {
  if (typeof value !== 'string') return isDict(value) ? value : undefined
  if (value.trimStart().startsWith('{')) return [readMappingText(value)].find(isDict)
  const pairs = [...value.matchAll(/\s*([^\s,=]+)=(?:"([^"]*)"|'([^']*)'|([^\s,]*))[\s,]*/gy)]
  if (pairs.length === 0 || pairs.map(([whole]) => whole).join('') !== value) return undefined
  return new Map(pairs.map(([, key = '', ...forms]) => [key, forms.find(form => form !== undefined) ?? '']))
}

/** JSON, or a mapping as Python prints one, which YAML reads well enough. */
function readMappingText(text: string): Value {
  try {
    return readJsonValue(text, 'the argument')
  } catch {
    return readPlaybookYaml(text, 'the argument')
  }
}

function asString(value: Value): string {
  if (value === null) return ''
  return typeof value === 'boolean' || Array.isArray(value) || isDict(value)
    ? stringifyJson(toJson(value))
    : toText(value)
}
