import { equal } from '../../templating/python/compare.js'
import { toText } from '../../values/text.js'
import { dictOf, isDict, type Dict, type Key } from '../../values/value.js'
import { splitPort } from '../inventory/host-names.js'
import type { Inventory } from '../inventory/inventory.js'
import { listed } from '../model.js'
import { stateOf, type Run } from '../run/state.js'
import type { TaskCall } from '../run/task/task-call.js'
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

  run(args, { run, playRun }, others) {
    const { name, port } = splitPort(args.name)
    const groups = [...new Set(args.groups.flatMap(group => group.trim() || []))]
    const variables = port ? new Map(others).set('ansible_ssh_port', port) : others
    const changed = edit(run, inventory => putHost(inventory, name, groups, variables))
    // It is listed among the play's hosts, though it runs nothing until the next play.
    const added = stateOf(run, run.inventory.addHost(name))
    if (changed && !playRun.hosts.includes(added)) playRun.hosts.push(added)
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
      const isNew = ![inventory.all, ...inventory.groupsOf(entry)].includes(inventory.addGroup(group))
      inventory.join(entry, group)
      for (const parent of parents) inventory.addChild(parent, group)
      return isNew
    })
    return dictOf({ changed, add_group: group, parent_groups: parents })
  },
})

/** An action plugin changes the inventory by answering as these two do. */
export async function addGroupOrHost(result: Dict, call: TaskCall): Promise<void> {
  const [host, group] = [result.get('add_host'), result.get('add_group')]
  const names = (holder: Dict, key: string): string[] => listed(holder.get(key)).map(name => toText(name))
  let done: Dict | undefined
  if (isDict(host)) {
    const variables = host.get('host_vars')
    const args = { name: toText(host.get('host_name') ?? ''), groups: names(host, 'groups') }
    done = await addHost.run(args, call, isDict(variables) ? variables : new Map())
  } else if (typeof group === 'string') {
    done = await groupBy.run({ key: group, parents: names(result, 'parent_groups') }, call, new Map())
  }
  if (done) result.set('changed', done.get('changed') ?? false)
}

/** Makes a change that outlasts `refresh_inventory`. Gives whether it changed anything. */
function edit(run: Run, change: (inventory: Inventory) => boolean): boolean {
  const changed = change(run.inventory)
  run.inventoryEdits.push(change)
  return changed
}

function putHost(inventory: Inventory, name: string, groups: string[], variables: Dict): boolean {
  const isNew = !inventory.hosts.has(name)
  const host = inventory.addHost(name)
  if (isNew) host.vars.set('inventory_file', null).set('inventory_dir', null)
  const before = { groups: host.groups.size, vars: new Map(host.vars) }
  for (const group of groups) inventory.join(host, group)
  inventory.assign(host, variables)
  const differs = (key: Key): boolean =>
    !before.vars.has(key) || !equal(before.vars.get(key) ?? null, host.vars.get(key) ?? null)
  return isNew || host.groups.size > before.groups || [...variables.keys()].some(differs)
}
