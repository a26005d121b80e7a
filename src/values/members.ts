import { isObject } from './json.js'
import { Float, Template } from './value.js'

/** The members of a list or a mapping, be it a playbook's value or JSON. A list's have no name. */
export function membersOf(value: unknown): [name: string, member: unknown][] {
  if (Array.isArray(value)) return value.map(item => ['', item])
  if (value instanceof Map) return Array.from(value, ([key, item]) => [String(key), item])
  return isObject(value) && Object.getPrototypeOf(value) === Object.prototype ? Object.entries(value) : []
}

export const memberOf = (value: unknown, name: string): unknown =>
  value instanceof Map ? value.get(name) : isObject(value) ? value[name] : undefined

/** Each text and number in a value, with the name of the field that holds it. */
export function* scalarsIn(value: unknown, name = ''): Generator<[name: string, text: string]> {
  if (['string', 'number', 'bigint'].includes(typeof value)) yield [name, String(value)]
  else if (value instanceof Float) yield [name, String(value.value)]
  else if (value instanceof Template) yield [name, value.text]
  else for (const [key, member] of membersOf(value)) yield* scalarsIn(member, key || name)
}
