import { LIMITS, LimitError } from '../../values/limits.js'
import { toText } from '../../values/text.js'
import { dictOf, isDict, type Dict, type Value } from '../../values/value.js'
import { EXIT, FatalError } from '../errors.js'
import type { Group, InventoryHost } from '../inventory/inventory.js'
import { matchHosts, reportMismatch } from '../inventory/patterns.js'
import type { InventoryView } from './inventory-view.js'
import { asWritten, type InventoryFormat } from './inventory-writers.js'

export async function oneHost(view: InventoryView, pattern: string): Promise<Dict> {
  const { run } = view
  const hosts = matchHosts(run.inventory, [pattern], reportMismatch(run))
  if (hosts[0] && hosts.length === 1) {
    await view.prepare(hosts)
    return view.hostVars(hosts[0])
  }
  const message = `--host takes one host, and ${pattern} matches ${hosts.length}. --graph shows them all.`
  throw new FatalError(message, undefined, EXIT.options)
}

/** Each format has the shape that Ansible reads an inventory of that format in. */
export const inventoryList = (view: InventoryView, format: InventoryFormat): Dict =>
  ({ json: asScriptOutput, yaml: asNestedGroups, toml: asTables })[format](view)

const names = (list: { name: string }[]): string[] => list.map(each => each.name)

const withoutEmpty = (entries: [string, Value[] | Dict][]): Dict =>
  new Map(entries.filter(([, part]) => (isDict(part) ? part.size : part.length)))

/** A group's parts, less the empty ones. */
const entryOf = (view: InventoryView, group: Group, children: Value[] | Dict, hosts: Value[] | Dict): Dict =>
  withoutEmpty([
    ['children', children],
    ['hosts', hosts],
    ['vars', view.exports ? view.groupVars(group) : new Map()],
  ])

/** Each once, parents first. */
function groupsIn(view: InventoryView): Group[] {
  const found = new Set<Group>()
  const visit = (group: Group): void => {
    found.add(group)
    for (const child of view.childrenOf(group)) if (!found.has(child)) visit(child)
  }
  visit(view.all)
  return [...found]
}

function asScriptOutput(view: InventoryView): Dict {
  const groups = groupsIn(view).map((group): [string, Dict] => [
    group.name,
    entryOf(view, group, names(view.childrenOf(group)), names(view.hostsOf(group))),
  ])
  const hostvars = withoutEmpty(view.hosts.map(host => [host.name, view.hostVars(host)]))
  return withoutEmpty(groups).set('_meta', dictOf({ hostvars, profile: 'inventory_legacy' }))
}

/** A host's variables are given where it first appears. */
function hostTable(view: InventoryView, group: Group, seen: Set<InventoryHost | Group>): Dict {
  const hosts = view.hostsOf(group)
  const table: Dict = new Map(hosts.map(host => [host.name, seen.has(host) ? new Map() : view.hostVars(host)]))
  for (const host of hosts) seen.add(host)
  return table
}

function asNestedGroups(view: InventoryView): Dict {
  const seen = new Set<InventoryHost | Group>()
  const describe = (group: Group): [string, Dict][] => {
    if (seen.has(group)) return [[group.name, new Map()]]
    seen.add(group)
    const children = new Map(view.childrenOf(group).flatMap(describe))
    const entry = entryOf(view, group, children, hostTable(view, group, seen))
    return entry.size ? [[group.name, entry]] : []
  }
  return new Map(describe(view.all))
}

function asTables(view: InventoryView): Dict {
  const seen = new Set<InventoryHost>()
  return withoutEmpty(
    groupsIn(view).map(group => {
      const children = group.name === 'all' ? [] : names(view.childrenOf(group))
      return [group.name, entryOf(view, group, children, hostTable(view, group, seen))]
    }),
  )
}

export function inventoryGraph(view: InventoryView, start: string, showsVars: boolean): string {
  const top = view.run.inventory.groups.get(start)
  if (!top) throw new FatalError(`There is no group ${start}. --graph alone shows them all.`, undefined, EXIT.options)
  const lines: string[] = []
  const add = (text: string, depth: number): void => {
    // A group is drawn under each of its parents, which can double the lines at each level.
    if (lines.push(depth ? `${'  |'.repeat(depth)}--${text}` : text) > 10 * LIMITS.hosts)
      throw new LimitError(`The graph has over ${10 * LIMITS.hosts} lines. Name a group, or use --list.`)
  }
  const addVars = (vars: Dict, depth: number): void => {
    for (const [name, value] of [...vars].sort(([a], [b]) => (String(a) < String(b) ? -1 : 1)))
      add(`{${name} = ${toText(asWritten(value, 'text', view.run.sources))}}`, depth)
  }
  const draw = (group: Group, depth: number): void => {
    add(`@${group.name}:`, depth)
    for (const child of view.childrenOf(group)) draw(child, depth + 1)
    for (const host of view.hostsOf(group)) {
      add(host.name, depth + 1)
      if (showsVars) addVars(view.hostVars(host), depth + 2)
    }
    if (showsVars) addVars(view.groupVars(group), depth + 1)
  }
  draw(top, 0)
  return lines.join('\n')
}
