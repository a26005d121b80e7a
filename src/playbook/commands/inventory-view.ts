import { dictOf, type Dict } from '../../values/value.js'
import type { Group, InventoryHost } from '../inventory/inventory.js'
import { limitedTo } from '../run/play-hosts.js'
import type { Run } from '../run/state.js'
import { combined } from '../variables/layers.js'
import { openPlaybookDir } from './playbook-dir.js'

/** Ansible sets these itself, and leaves them out of a listing. */
const INTERNAL = new Set(
  `ansible_async_path ansible_collection_name ansible_config_file ansible_dependent_role_names ansible_diff_mode
  ansible_facts ansible_forks ansible_inventory_sources ansible_limit ansible_play_batch ansible_play_hosts
  ansible_play_hosts_all ansible_play_role_names ansible_playbook_python ansible_role_name ansible_role_names
  ansible_run_tags ansible_skip_tags ansible_verbosity ansible_version group_names groups hostvars inventory_dir
  inventory_file inventory_hostname inventory_hostname_short play_hosts playbook_dir role_name role_names role_path
  role_uuid`.split(/\s+/),
)

/** The inventory as ansible-inventory shows it: a tree under `all`, with nothing rendered. */
export class InventoryView {
  private readonly allowed: Set<InventoryHost> | undefined
  private readonly folder: string

  constructor(
    readonly run: Run,
    /** A group's variables are shown with the group, and not with each of its hosts. */
    readonly exports: boolean,
  ) {
    this.folder = openPlaybookDir(run)
    const limit = limitedTo(run)
    this.allowed = limit && new Set(limit)
  }

  /** Fetches what Python vars plugins have for the hosts that will be shown, and for groups. */
  async prepare(hosts: InventoryHost[], showsGroups = this.exports): Promise<void> {
    const { run } = this
    if (showsGroups) await run.inventoryVars.prepareEach(run, 'task', this.ownFolders)
    if (!this.exports) await run.inventoryVars.prepare(run, hosts, [this.folder])
  }

  get all(): Group {
    return this.run.inventory.all
  }

  get hosts(): InventoryHost[] {
    return this.limited(this.run.inventory.membersOf(this.all))
  }

  childrenOf(group: Group): Group[] {
    if (group.name !== 'all') return [...group.children]
    const [, ungrouped, ...others] = this.run.inventory.groups.values()
    return [...new Set([ungrouped ?? [], ...group.children, others.filter(each => !each.parents.size)].flat())]
  }

  /** Those that it lists itself. A host of `all` alone is shown under `ungrouped`. */
  hostsOf(group: Group): InventoryHost[] {
    if (group.name === 'all') return []
    return this.limited(group.name === 'ungrouped' ? this.run.inventory.membersOf(group) : [...group.hosts])
  }

  hostVars(host: InventoryHost): Dict {
    const { run, folder } = this
    if (this.exports) return this.shown([host.vars, ...this.layersOf('host', host.name)])
    const facts = run.options.settings.injectFacts ? [run.factCache.read(host.name)] : []
    return this.shown([run.inventoryVars.of(run, host, folder), ...facts, run.extraVars])
  }

  groupVars(group: Group): Dict {
    const priority = dictOf({ ansible_group_priority: group.priority === 1 ? undefined : group.priority })
    return this.shown([group.vars, ...this.layersOf('group', group.name), priority])
  }

  private limited(hosts: InventoryHost[]): InventoryHost[] {
    return hosts.filter(host => this.allowed?.has(host) ?? true)
  }

  private get ownFolders(): string[] {
    return this.run.inventory.folders.concat(this.run.options.playbookFolder ?? [])
  }

  private layersOf(kind: 'group' | 'host', name: string): Dict[] {
    return this.run.inventoryVars.ownLayers(this.run, this.ownFolders, kind, name)
  }

  private shown(layers: Dict[]): Dict {
    const vars = combined(layers, this.run.options.settings.mergesHashes)
    return new Map([...vars].filter(([name]) => !INTERNAL.has(String(name))))
  }
}
