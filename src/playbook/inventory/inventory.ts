import { InputError } from '../../values/input-error.js'
import { LIMITS } from '../../values/limits.js'
import { mergeHashes } from '../../values/merge.js'
import { toText } from '../../values/text.js'
import { dictOf, isDict, type Dict } from '../../values/value.js'

export interface InventoryHost {
  name: string
  vars: Dict
  /** The groups that list it directly. */
  groups: Set<Group>
}

export interface Group {
  name: string
  vars: Dict
  hosts: Set<InventoryHost>
  children: Set<Group>
  parents: Set<Group>
  /** The length of the longest path from `all`. */
  depth: number
  /** Its `ansible_group_priority`. */
  priority: number
}

/** What the settings say about building an inventory. */
export interface Rules {
  mergesHashes: boolean
  /** `force_valid_group_names` */
  invalidNames: 'never' | 'always' | 'ignore' | 'silently'
  warn: (message: string) => void
}

/** A group's name, changed so that it could be a variable's. */
export const validName = (name: string): string => name.replace(/^\p{Nd}|[^\p{L}\p{N}_]/gu, '_')

const LOCAL_NAMES = ['localhost', '127.0.0.1', '::1']

/** Hosts and groups, in the order in which they were named. */
export class Inventory {
  readonly hosts = new Map<string, InventoryHost>()
  readonly groups = new Map<string, Group>()
  /** Where `group_vars` and `host_vars` are looked for. */
  readonly folders: string[] = []
  /** Incremented by each change, to invalidate caches. */
  revision = 0
  private implicit: InventoryHost | undefined
  readonly all: Group
  private readonly ungrouped: Group

  constructor(readonly rules: Rules = { mergesHashes: false, invalidNames: 'ignore', warn: () => undefined }) {
    this.all = this.addGroup('all')
    this.ungrouped = this.addGroup('ungrouped')
  }

  addGroup(written: string): Group {
    const name = this.groups.has(written) ? written : this.nameFor(written)
    const group = this.groups.get(name) ?? {
      name,
      vars: new Map(),
      hosts: new Set(),
      children: new Set(),
      parents: new Set(),
      depth: name === 'all' ? 0 : 1,
      priority: 1,
    }
    if (this.groups.set(name, group).size > LIMITS.hosts)
      throw new InputError(`The inventory has more than ${LIMITS.hosts} groups. Split it, and run each part.`)
    this.revision++
    return group
  }

  addHost(name: string, groupName = 'all'): InventoryHost {
    const host = this.hosts.get(name) ?? { name, vars: new Map(), groups: new Set() }
    if (this.hosts.set(name, host).size > LIMITS.hosts)
      throw new InputError(`The inventory has more than ${LIMITS.hosts} hosts. Split it, and run each part.`)
    this.join(host, groupName)
    return host
  }

  join(host: InventoryHost, groupName: string): void {
    const group = this.addGroup(groupName)
    group.hosts.add(host)
    if (group !== this.all && group !== this.ungrouped) host.groups.add(group)
  }

  /** Removes all hosts, and all groups but the two that are always there. */
  clear(): void {
    this.revision++
    this.hosts.clear()
    this.groups.clear()
    for (const group of [this.all, this.ungrouped]) {
      for (const members of [group.hosts, group.children, group.parents]) members.clear()
      this.groups.set(group.name, group)
    }
  }

  /** Sets variables of a host or a group. With `hash_behaviour=merge`, mappings add to those of earlier sources. */
  assign(target: InventoryHost | Group, variables: Dict): void {
    for (const [name, value] of variables) {
      const old = this.rules.mergesHashes ? target.vars.get(name) : undefined
      if (name === 'ansible_group_priority' && 'priority' in target) target.priority = priorityOf(toText(value ?? 1))
      else target.vars.set(name, isDict(old) && isDict(value) ? mergeHashes(old, value) : value)
    }
    this.revision++
  }

  addChild(parentName: string, childName: string): void {
    const [parent, child] = [this.addGroup(parentName), this.addGroup(childName)]
    if (child === this.all || this.reach([child], 'children').has(parent))
      throw new InputError(`The group ${childName} cannot be a child of ${parentName}: it would contain itself.`)
    parent.children.add(child)
    child.parents.add(parent)
    deepen(child, parent.depth + 1)
  }

  /** `localhost` is there without being listed, though it belongs to no group. */
  find(name: string): InventoryHost | undefined {
    if (this.hosts.has(name) || !LOCAL_NAMES.includes(name)) return this.hosts.get(name)
    const vars = dictOf({ ansible_connection: 'local' })
    return (
      LOCAL_NAMES.map(each => this.hosts.get(each)).find(Boolean) ??
      (this.implicit ??= { name, vars, groups: new Set() })
    )
  }

  /** A group's own hosts, then those of its children, a level at a time. */
  membersOf(group: Group): InventoryHost[] {
    if (group === this.ungrouped)
      return [...new Set([...group.hosts, ...this.hosts.values()])].filter(host => host.groups.size === 0)
    if (group !== this.all) return [...new Set([...this.reach([group], 'children')].flatMap(each => [...each.hosts]))]
    const tops = [...this.groups.values()].filter(each => each !== group && each.parents.size === 0)
    const below = [...this.reach([this.ungrouped, ...group.children, ...tops], 'children')]
    return [
      ...new Set([group, ...below].flatMap(each => (each === this.ungrouped ? this.membersOf(each) : [...each.hosts]))),
    ]
  }

  /** Every group of a host but `all`, in the order in which their variables apply: by depth, priority, then name. */
  groupsOf(host: InventoryHost): Group[] {
    if (host.groups.size === 0) return this.hosts.has(host.name) ? [this.ungrouped] : []
    return [...this.reach(host.groups, 'parents')]
      .filter(group => group !== this.all)
      .sort((a, b) => a.depth - b.depth || a.priority - b.priority || (a.name < b.name ? -1 : 1))
  }

  /** The name that a group gets, as `force_valid_group_names` has it. */
  nameFor(written: string): string {
    const { invalidNames, warn } = this.rules
    const valid = validName(written)
    if (valid === written) return written
    const subject = "Some groups' names are not valid as variables' names"
    if (invalidNames === 'never')
      warn(`${subject}, so write groups['NAME'] for them. force_valid_group_names=ignore hides this.`)
    if (invalidNames === 'always') warn(`${subject}, so they have _ in place of the other characters.`)
    return invalidNames === 'always' || invalidNames === 'silently' ? valid : written
  }

  private reach(start: Iterable<Group>, way: 'children' | 'parents'): Set<Group> {
    const found = new Set(start)
    for (const group of found) for (const next of group[way]) found.add(next)
    return found
  }
}

function priorityOf(text: string): number {
  if (!/^[-+]?\d+(\.\d*)?$/.test(text.trim())) throw new InputError('ansible_group_priority must be a whole number.')
  return parseInt(text)
}

function deepen(group: Group, depth: number): void {
  if (depth <= group.depth) return
  if (depth > LIMITS.nesting) throw new InputError(`Groups nest more than ${LIMITS.nesting} deep at ${group.name}.`)
  group.depth = depth
  for (const child of group.children) deepen(child, depth + 1)
}
