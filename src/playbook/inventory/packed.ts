import { unpack, type Packed } from '../../python/values.js'
import { toKey, type Dict } from '../../values/value.js'
import { packWritten, unpackWritten } from '../plugins/python/written.js'
import type { Sources } from '../sources.js'
import type { Inventory } from './inventory.js'

interface PackedHost {
  name: string
  vars: Packed
}

/** An inventory on its way to or from worker/inventories.py. */
export interface PackedInventory {
  hosts: PackedHost[]
  groups: (PackedHost & { priority: number; hosts: string[]; children: string[] })[]
}

const namesOf = (all: Iterable<{ name: string }>): string[] => Array.from(all, each => each.name)

export const packInventory = ({ hosts, groups, folders }: Inventory): PackedInventory & { folders: string[] } => ({
  folders,
  hosts: Array.from(hosts.values(), ({ name, vars }) => ({ name, vars: packWritten(vars) })),
  groups: Array.from(groups.values(), group => ({
    name: group.name,
    vars: packWritten(group.vars),
    priority: group.priority,
    hosts: namesOf([...group.hosts].filter(host => group.name !== 'ungrouped' || host.groups.size === 0)),
    children: namesOf(group.children),
  })),
})

/** Makes the inventory what a plugin left it. A plugin may also have removed hosts, groups and variables. */
export function replaceInventory(inventory: Inventory, packed: PackedInventory, sources: Sources): void {
  const varsIn = (all: Map<string, { vars: Dict }>): Map<string, Dict> =>
    new Map(Array.from(all, ([name, { vars }]) => [name, vars]))
  const [ofHosts, ofGroups] = [varsIn(inventory.hosts), varsIn(inventory.groups)]
  const varsOf = ({ name, vars }: PackedHost, before: Map<string, Dict>): Dict =>
    new Map(
      (vars as ['dict', [Packed, Packed | ['unchanged', null]][]])[1].map(([packedKey, value]) => {
        const key = toKey(unpack(packedKey))
        return [
          key,
          Array.isArray(value) && value[0] === 'unchanged'
            ? (before.get(name)?.get(key) ?? null)
            : unpackWritten(value, sources),
        ]
      }),
    )
  inventory.clear()
  for (const group of packed.groups)
    Object.assign(inventory.addGroup(group.name), { vars: varsOf(group, ofGroups), priority: group.priority })
  for (const host of packed.hosts) inventory.addHost(host.name, 'ungrouped').vars = varsOf(host, ofHosts)
  for (const { name, hosts, children } of packed.groups) {
    for (const host of hosts) inventory.addHost(host, name)
    for (const child of children) inventory.addChild(name, child)
  }
}
