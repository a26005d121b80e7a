import { TomlDate, TomlError, parse } from 'smol-toml'
import { InputError, type Location } from '../../values/input-error.js'
import { LIMITS } from '../../values/limits.js'
import { toText } from '../../values/text.js'
import { Float, integer, isDict, type Dict, type Value } from '../../values/value.js'
import { playbookScalar } from '../../yaml/playbook-scalars.js'
import { placedAt } from '../../yaml/playbook.js'
import type { Sources } from '../sources.js'
import type { Inventory } from './inventory.js'
import { readYamlInventory } from './yaml.js'

/** It has the shape of a YAML inventory, except that a group's children are a list of names. */
export function readTomlInventory(text: string, file: string, inventory: Inventory, sources: Sources): void {
  const groups = valueOf(parseToml(text, file), sources, { file, text, offset: 0 }) as Dict
  for (const group of groups.values()) {
    const children = isDict(group) && group.get('children')
    if (isDict(group) && Array.isArray(children))
      group.set('children', new Map(children.map(name => [toText(name), null])))
  }
  readYamlInventory(groups, inventory)
}

function parseToml(text: string, file: string): unknown {
  try {
    return parse(text, { integersAsBigInt: true, maxDepth: LIMITS.nesting })
  } catch (error) {
    if (!(error instanceof TomlError)) throw error
    const above = text.split('\n', error.line - 1)
    const offset = above.reduce((length, line) => length + line.length + 1, error.column - 1)
    // The rest of its message quotes the file, which may hold secrets.
    throw new InputError(`${error.message.split('\n', 1).join('')}.`, { file, text, offset })
  }
}

function valueOf(toml: unknown, sources: Sources, location: Location, depth = 0): Value {
  if (depth > LIMITS.nesting) throw new InputError(`The tables nest more than ${LIMITS.nesting} deep.`, location)
  const member = (item: unknown): Value => valueOf(item, sources, location, depth + 1)
  if (typeof toml === 'string') return sources.author(toml, location)
  if (typeof toml === 'boolean') return toml
  if (typeof toml === 'bigint') return integer(toml)
  if (typeof toml === 'number') return new Float(toml)
  if (toml instanceof TomlDate) {
    const written = toml.toISOString().replace('.000', '')
    return toml.isTime() ? written : playbookScalar(written)
  }
  if (Array.isArray(toml)) return toml.map(member)
  return placedAt(new Map(Object.entries(toml as object).map(([key, item]) => [key, member(item)])), location)
}
