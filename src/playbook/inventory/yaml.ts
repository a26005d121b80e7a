import { InputError, formatLocation } from '../../values/input-error.js'
import { isDict, typeName, type Dict, type Key, type Value } from '../../values/value.js'
import { locationOf, placedAt } from '../../yaml/playbook.js'
import { EXIT, fatally } from '../errors.js'
import { addHosts } from './host-names.js'
import type { Inventory } from './inventory.js'

export function readYamlInventory(groups: Dict, inventory: Inventory): void {
  const skip = (parent: Dict, key: Key, reason: string): void => {
    const location = locationOf(parent, key)
    inventory.rules.warn(`${location ? `${formatLocation(location)}: ` : ''}Skipping '${key}': ${reason}.`)
  }
  for (const [key, group] of groups) {
    if (group !== null && !isDict(group)) {
      skip(groups, key, `a group is a mapping, not a ${typeName(group)}`)
      continue
    }
    const entry = inventory.addGroup(String(key))
    for (const part of group?.keys() ?? []) {
      if (!group || (part !== 'vars' && part !== 'hosts' && part !== 'children')) {
        skip(group ?? groups, part, 'a group takes only hosts, vars and children')
        continue
      }
      const members = mappingAt(group, part)
      if (part === 'vars') at(group, part, () => inventory.assign(entry, members))
      else if (part === 'hosts') {
        for (const pattern of members.keys())
          for (const host of at(members, pattern, () => addHosts(inventory, String(pattern), entry.name)))
            inventory.assign(host, mappingAt(members, pattern))
      } else {
        readYamlInventory(members, inventory)
        for (const child of members.keys()) at(members, child, () => inventory.addChild(entry.name, String(child)))
      }
    }
  }
}

const at = <T>(parent: Dict, key: Key, read: () => T): T => fatally(EXIT.error, read, locationOf(parent, key))

/** What is missing or empty counts as an empty mapping, and a lone name as a mapping of that name. */
export function mappingAt(parent: Dict, key: Key): Dict {
  const value: Value = parent.get(key) ?? null
  if (isDict(value)) return value
  if (!value || (Array.isArray(value) && value.length === 0)) return new Map()
  if (typeof value === 'string' && (key === 'hosts' || key === 'children'))
    return placedAt(new Map([[value, null]]), locationOf(parent, key))
  throw new InputError(`'${key}' must be a mapping, not a ${typeName(value)}.`, locationOf(parent, key))
}
