import path from 'node:path'
import type { Dict } from '../../values/value.js'
import type { Inventory, InventoryHost } from '../inventory/inventory.js'
import { filesNamed } from '../paths.js'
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

  of(run: Run, host: InventoryHost, playFolder: string): Dict {
    const stamp = `${run.inventory.revision} ${playFolder}`
    const known = this.known.get(host)
    if (known?.stamp === stamp) return known.vars
    const vars = combined(this.layersOf(run, host, playFolder), run.options.settings.mergesHashes)
    this.known.set(host, { stamp, vars })
    return vars
  }

  private layersOf({ inventory, sources }: Run, host: InventoryHost, playFolder: string): Dict[] {
    const read = (base: string): Dict[] => {
      const found = this.files.get(base) ?? filesNamed(base).map(file => sources.readVariables(file))
      this.files.set(base, found)
      return found
    }
    const folders = [...inventory.folders, playFolder]
    const filesFor = (subfolder: string, names: string[]): Dict[] =>
      folders.flatMap(folder =>
        names.filter(name => !name.includes('/')).flatMap(name => read(path.join(folder, subfolder, name))),
      )
    const groups = inventory.groupsOf(host)
    const groupNames = groups.map(group => group.name)
    return [
      inventory.groups.get('all')?.vars ?? new Map(),
      ...groups.map(group => group.vars),
      ...filesFor('group_vars', ['all']),
      ...filesFor('group_vars', groupNames),
      host.vars,
      ...filesFor('host_vars', [host.name]),
    ]
  }
}
