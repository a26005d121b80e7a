import { InputError, type Location } from '../../values/input-error.js'
import { readPythonLiteral } from '../../values/python/literal.js'
import { isDict, type Value } from '../../values/value.js'
import { EXIT, fatally } from '../errors.js'
import type { Sources } from '../sources.js'
import { addHosts } from './host-names.js'
import type { Inventory } from './inventory.js'

const WORD = /\s*((?:[^\s'"\\#]+|\\.|'[^']*'|"[^"\\]*(?:\\.[^"\\]*)*")+)/gy

export function readIniInventory(text: string, file: string, inventory: Inventory, sources: Sources): void {
  let [group, section] = ['ungrouped', 'hosts']
  /** Groups that are named before their own section. As in Ansible, a child joins its parents only there. */
  const pending = new Map<string, { location: Location; parents: string[] }>()
  const declare = (name: string): void => {
    const { parents = [] } = pending.get(name) ?? {}
    pending.delete(name)
    for (const parent of parents) inventory.addChild(parent, name)
  }

  const readLine = (line: string, location: Location): void => {
    const valueOf = (written: string): Value => {
      const literal = readPythonLiteral(written, { anyType: true })
      return authored(literal === undefined ? written : literal, sources, location)
    }
    const [, name, kind = 'hosts'] = /^\[([^:\]\s]+)(?::(\w+))?\]\s*([#;].*)?$/.exec(line) ?? []
    if (name) {
      if (!['hosts', 'vars', 'children'].includes(kind))
        throw new InputError(`Write [${name}], [${name}:vars] or [${name}:children].`)
      ;[group, section] = [inventory.nameFor(name), kind]
      if (kind === 'vars' && !inventory.groups.has(group) && !pending.has(group))
        pending.set(group, { location, parents: [] })
      inventory.addGroup(group)
      if (kind !== 'vars') declare(group)
    } else if (/^\[.*\]$/.test(line)) {
      throw new InputError("A group's name cannot hold spaces.")
    } else if (section === 'children') {
      const child = inventory.nameFor(line.replace(/#.*/, '').trimEnd())
      if (inventory.groups.has(child)) inventory.addChild(group, child)
      else pending.set(child, { location, parents: [...(pending.get(child)?.parents ?? []), group] })
    } else if (section === 'vars') {
      const [key, value] = splitPair(line)
      inventory.assign(inventory.addGroup(group), new Map([[key, valueOf(value)]]))
    } else {
      const [pattern = '', ...pairs] = shellWords(line)
      if (pattern.endsWith(':') || pattern === '---') throw new InputError('This looks like YAML. Name the file *.yml.')
      const variables = new Map(pairs.map(splitPair).map(([key, value]) => [key, valueOf(value)]))
      for (const host of addHosts(inventory, pattern, group)) inventory.assign(host, variables)
    }
  }

  for (const { 0: line, index: offset } of text.matchAll(/.+/g)) {
    const location = { file, text, offset }
    if (!/^\s*([#;]|$)/.test(line)) fatally(EXIT.error, () => readLine(line.trim(), location), location)
  }
  for (const [name, { location }] of pending)
    throw new InputError(`The group ${name} is never defined. Add a [${name}] section.`, location)
}

function splitPair(text: string): [string, string] {
  const at = text.indexOf('=')
  if (at < 1) throw new InputError('Expected key=value. Put a value that has spaces in quotes.')
  return [text.slice(0, at).trim(), text.slice(at + 1).trim()]
}

/** As a shell splits them, up to a `#` outside quotes. */
function shellWords(line: string): string[] {
  const words = [...line.matchAll(WORD)]
  const rest = line.slice(words.reduce((length, [whole]) => length + whole.length, 0))
  if (!/^\s*(#|$)/.test(rest)) throw new InputError('A quote on this line is never closed.')
  return words.map(([, word = '']) =>
    word.replace(
      /\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)"/g,
      (_, escaped?: string, single?: string, double: string = '') =>
        escaped ?? single ?? double.replace(/\\(["\\])/g, '$1'),
    ),
  )
}

function authored(value: Value, sources: Sources, location: Location): Value {
  if (typeof value === 'string') return sources.author(value, location)
  if (Array.isArray(value)) return value.map(item => authored(item, sources, location))
  return isDict(value) ? new Map(Array.from(value, ([key, item]) => [key, authored(item, sources, location)])) : value
}
