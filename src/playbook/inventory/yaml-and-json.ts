import { InputError } from '../../values/input-error.js'
import { toText } from '../../values/text.js'
import { isDict, typeName, type Dict, type Key, type Value } from '../../values/value.js'
import { locationOf, placedAt } from '../../yaml/playbook.js'
import { EXIT, fatally } from '../errors.js'
import { listed } from '../model.js'
import { addHosts } from './host-names.js'
import type { Inventory } from './inventory.js'

export function readYamlInventory(groups: Dict, inventory: Inventory): void {
  if (groups.has('plugin')) {
    const advice = "Write what it finds to a file with 'ansible-inventory --list --yaml', and give that to -i."
    throw new InputError(`Inventory plugins are not supported. ${advice}`, locationOf(groups, 'plugin'))
  }
  for (const key of groups.keys()) {
    const { name, vars } = inventory.addGroup(String(key))
    const group = mappingAt(groups, key)
    for (const part of group.keys()) {
      const members = mappingAt(group, part)
      if (part === 'vars') assign(vars, members)
      else if (part === 'hosts') {
        for (const pattern of members.keys())
          for (const host of at(members, pattern, () => addHosts(inventory, String(pattern), name)))
            assign(host.vars, mappingAt(members, pattern))
      } else if (part === 'children') {
        readYamlInventory(members, inventory)
        for (const child of members.keys()) at(members, child, () => inventory.addChild(name, String(child)))
      } else throw new InputError(`A group takes hosts, vars and children, not '${part}'.`, locationOf(group, part))
    }
  }
}

/** What an inventory script prints for `--list`. */
export function readScriptInventory(groups: Dict, inventory: Inventory): void {
  for (const [key, group] of groups) {
    if (key === '_meta') continue
    const { name, vars } = inventory.addGroup(String(key))
    for (const host of listed(isDict(group) ? group.get('hosts') : group)) inventory.addHost(toText(host), name)
    if (!isDict(group)) continue
    assign(vars, mappingAt(group, 'vars'))
    for (const child of listed(group.get('children'))) inventory.addChild(name, toText(child))
  }
  const hostVars = mappingAt(mappingAt(groups, '_meta'), 'hostvars')
  for (const [name, host] of inventory.hosts) assign(host.vars, mappingAt(hostVars, name))
}

const at = <T>(parent: Dict, key: Key, read: () => T): T => fatally(EXIT.error, read, locationOf(parent, key))

function mappingAt(parent: Dict, key: Key): Dict {
  const value: Value = parent.get(key) ?? new Map()
  if (isDict(value)) return value
  if (typeof value === 'string' && (key === 'hosts' || key === 'children'))
    return placedAt(new Map([[value, null]]), locationOf(parent, key))
  throw new InputError(`'${key}' must be a mapping, not a ${typeName(value)}.`, locationOf(parent, key))
}

export function assign(target: Dict, source: Dict): void {
  for (const [name, value] of source) target.set(name, value)
}
