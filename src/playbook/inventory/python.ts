import { asSentence } from '../../values/input-error.js'
import { packWritten } from '../plugins/python/written.js'
import type { Run } from '../run/state.js'
import type { Inventory } from './inventory.js'
import { packInventory, replaceInventory, type PackedInventory } from './packed.js'

/** Offers a source to Python inventory plugins in turn. Gives undefined if one has read it, and else their faults. */
export async function readWithPython(
  names: string[],
  source: string,
  inventory: Inventory,
  run: Run,
  usesCache: boolean,
): Promise<string[] | undefined> {
  const folders = { ...run.plugins.ownFolders, ...run.pythonPlugins.ownFolders }
  const args = {
    names,
    source,
    known: packInventory(inventory),
    extra_vars: packWritten(run.extraVars),
    uses_cache: usesCache,
    folders,
    folder: process.cwd(),
    vault_passwords: run.sources.passwords,
  }
  const job = {
    file: run.pythonPlugins.find('inventory', names[0] ?? '') ?? source,
    key: 'inventory',
    warm: { call: 'inventories.warm', args: {} },
    task: { call: 'inventories.run', args },
  }
  const answer = (await run.controller.run(job, { signal: run.options.signal })) as {
    inventory?: PackedInventory
    failures: string[]
  }
  if (!answer.inventory) return answer.failures.map(asSentence)
  replaceInventory(inventory, answer.inventory, run.sources)
  return undefined
}
