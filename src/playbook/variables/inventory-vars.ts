import path from 'node:path'
import type { Dict } from '../../values/value.js'
import type { Group, Inventory, InventoryHost } from '../inventory/inventory.js'
import { DISK, filesNamed } from '../paths.js'
import { builtInName } from '../settings/python-plugins.js'
import type { Settings } from '../settings/settings.js'
import type { Sources } from '../sources.js'
import { combined } from './layers.js'

interface Run {
  inventory: Inventory
  sources: Sources
  options: { settings: Settings }
}

/** Each host's variables from the inventory, `group_vars` and `host_vars`, kept until the inventory changes. */
export class InventoryVars {
  private readonly files = new Map<string, Dict[]>()
  private readonly known = new WeakMap<InventoryHost, { stamp: string; vars: Dict }>()

  constructor(private readonly options = { readsFiles: true }) {}

  /** `playFolders` are those whose `group_vars` and `host_vars` count besides the inventory's. */
  of(run: Run, host: InventoryHost, playFolders: string | string[]): Dict {
    const stamp = `${run.inventory.revision} ${String(playFolders)}`
    const known = this.known.get(host)
    if (known?.stamp === stamp) return known.vars
    const vars = combined(this.layersOf(run, host, [playFolders].flat()), run.options.settings.mergesHashes)
    this.known.set(host, { stamp, vars })
    return vars
  }

  /** The files of these groups or hosts, in each of the folders. */
  filesOf(run: Run, folders: string[], subfolder: 'group_vars' | 'host_vars', names: string[]): Dict[] {
    const { config } = run.options.settings
    const isEnabled = config.get('VARIABLE_PLUGINS_ENABLED').some(name => builtInName(name) === 'host_group_vars')
    if (!isEnabled || !this.options.readsFiles) return []
    const read = (base: string): Dict[] => {
      const found =
        this.files.get(base) ??
        filesNamed(base, DISK, config.get('YAML_FILENAME_EXTENSIONS')).map(file => run.sources.readVariables(file))
      this.files.set(base, found)
      return found
    }
    const inside = names.filter(name => !/^\/|(^|\/)\.\.(\/|$)/.test(name))
    return folders.flatMap(folder => inside.flatMap(name => read(path.join(folder, subfolder, name))))
  }

  private layersOf(run: Run, host: InventoryHost, playFolders: string[]): Dict[] {
    const { inventory } = run
    const groups = inventory.groupsOf(host)
    const names = groups.map(group => group.name)
    const { config } = run.options.settings
    const stage = config.get('vars.host_group_vars.stage') || config.get('RUN_VARS_PLUGINS')
    // Files that are read with the inventory count as part of it.
    const isEarly = ['start', 'inventory', 'all'].includes(stage)
    const isLate = !['start', 'inventory'].includes(stage)
    const early = ({ name, vars }: Group): Dict[] => [
      vars,
      ...this.filesOf(run, isEarly ? inventory.folders : [], 'group_vars', [name]),
    ]
    const late = (folders: string[], of: string[]): Dict[] =>
      isLate ? this.filesOf(run, folders, 'group_vars', of) : []
    const ofGroups = new Map(
      Object.entries({
        all_inventory: () => early(inventory.all),
        groups_inventory: () => groups.flatMap(early),
        all_plugins_inventory: () => late(inventory.folders, ['all']),
        all_plugins_play: () => late(playFolders, ['all']),
        groups_plugins_inventory: () => late(inventory.folders, names),
        groups_plugins_play: () => late(playFolders, names),
      }),
    )
    return [
      ...config.get('VARIABLE_PRECEDENCE').flatMap(source => ofGroups.get(source)?.() ?? []),
      host.vars,
      ...this.filesOf(run, [...inventory.folders, ...(isLate ? playFolders : [])], 'host_vars', [host.name]),
    ]
  }
}
