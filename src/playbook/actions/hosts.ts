import { equal } from '../../templating/python/compare.js'
import { dictOf, type Dict } from '../../values/value.js'
import { addHosts } from '../inventory/host-names.js'
import type { Inventory } from '../inventory/inventory.js'
import type { Run } from '../run/state.js'
import { defineAction } from './define.js'

export const addHost = defineAction({
  name: 'add_host',
  summary: 'Add a host to the inventory for the rest of the run',
  notes: ['Any other argument is a variable of the host.'],
  arguments: {
    name: { type: 'str', required: true, aliases: ['host', 'hostname'], description: "The host's name." },
    groups: { type: 'list', elements: 'str', aliases: ['group', 'groupname'], default: [], description: 'Its groups.' },
  },
  takesOthers: true,
  examples: '- add_host: {name: staging, groups: clusters, ansible_connection: local, context: staging}',

  run({ name, groups: written }, { run }, variables) {
    const groups = written.map(group => group.trim())
    const changed = edit(run, inventory => putHost(inventory, name, groups, variables))
    return dictOf({ changed, add_host: dictOf({ host_name: name, groups, host_vars: variables }) })
  },
})

export const groupBy = defineAction({
  name: 'group_by',
  summary: 'Put the host into a group for the rest of the run',
  arguments: {
    key: { type: 'str', required: true, description: "The group's name. Spaces become dashes." },
    parents: { type: 'list', elements: 'str', default: ['all'], description: 'The groups that it belongs to.' },
  },
  examples: '- group_by: {key: "tier_{{ tier }}"}',

  run(args, { run, host }) {
    const [group = '', ...parents] = [args.key, ...args.parents].map(name => name.replaceAll(' ', '-'))
    const changed = edit(run, inventory => {
      const entry = inventory.find(host.name)
      if (!entry) return false
      const isNew = !inventory.groups.get(group)?.hosts.has(entry)
      inventory.join(entry, group)
      for (const parent of parents) inventory.addChild(parent, group)
      return isNew
    })
    return dictOf({ changed, add_group: group, parent_groups: parents })
  },
})

/** Makes a change that outlasts `refresh_inventory`. Gives whether it changed anything. */
function edit(run: Run, change: (inventory: Inventory) => boolean): boolean {
  const changed = change(run.inventory)
  run.inventoryEdits.push(change)
  return changed
}

function putHost(inventory: Inventory, name: string, groups: string[], variables: Dict): boolean {
  const known = inventory.hosts.size
  let changed = false
  for (const host of addHosts(inventory, name)) {
    const before = host.groups.size
    for (const group of groups) inventory.join(host, group)
    changed ||= host.groups.size > before
    for (const [key, value] of variables) {
      changed ||= !host.vars.has(key) || !equal(host.vars.get(key) ?? null, value)
      host.vars.set(key, value)
    }
  }
  return changed || inventory.hosts.size > known
}
