import fs from 'node:fs'
import path from 'node:path'
import { expandPath } from '../../machine/files/expand-path.js'
import { InputError, messageOf } from '../../values/input-error.js'
import { compilePattern } from '../../values/python/regex.js'
import { isFolder } from '../paths.js'
import type { Run } from '../run/state.js'
import type { Config } from '../settings/config.js'
import { InventoryVars } from '../variables/inventory-vars.js'
import { Inventory } from './inventory.js'
import { readSource, type Reading } from './source.js'

const SYSTEM_INVENTORY = '/etc/ansible/hosts'
const NEVER_A_SOURCE = /^\.|^(group_vars|host_vars|vars_plugins)$/

/** Reads each `-i`: a list of hosts, a file, a script, or a folder of them. `usesCache` is for Python plugins. */
export async function loadInventory(run: Run, usesCache: boolean): Promise<Pick<Run, 'inventory' | 'inventoryVars'>> {
  const { config, mergesHashes } = run.options.settings
  const warn = (message: string): void => run.emit({ event: 'warning', message })
  const inventory = new Inventory({ mergesHashes, invalidNames: config.get('TRANSFORM_INVALID_GROUP_CHARS'), warn })
  const given = run.options.inventory
  let isAnyRead = false
  for (const source of given.length || !fs.existsSync(SYSTEM_INVENTORY) ? given : [SYSTEM_INVENTORY]) {
    const place = path.resolve(expandPath(source, run.options.env))
    const exists = fs.existsSync(place)
    if (exists) {
      const folder = isFolder(place) ? place : path.dirname(place)
      inventory.folders.push(folder)
      run.pythonPlugins.checkVariablesIn(folder)
    }
    if (await readPlace(exists ? place : source, { inventory, run, usesCache, isInFolder: false })) isAnyRead = true
  }
  if (!isAnyRead && config.get('INVENTORY_UNPARSED_IS_FAILED'))
    throw config.refusal('INVENTORY_UNPARSED_IS_FAILED', 'No inventory could be read. Name one with -i.')
  const inventoryVars = new InventoryVars()
  await inventoryVars.prepareEach({ ...run, inventory }, 'inventory', inventory.folders)
  return { inventory, inventoryVars }
}

/** Gives whether anything could be read there. */
async function readPlace(place: string, reading: Reading): Promise<boolean> {
  const { inventory, run } = reading
  const { config } = run.options.settings
  const isStrict = config.given('INVENTORY_ANY_UNPARSED_IS_FAILED')
  const passOver = (reason: string): false => {
    if (isStrict) throw config.refusal('INVENTORY_ANY_UNPARSED_IS_FAILED', reason)
    inventory.rules.warn(reason)
    return false
  }
  if (isFolder(place)) {
    let isAnyRead = false
    for (const name of sourcesIn(place, config))
      if (await readPlace(path.join(place, name), { ...reading, isInFolder: true })) isAnyRead = true
    return isAnyRead || passOver(`The folder ${place} has no inventory.`)
  }
  const known = new Set(inventory.hosts.keys())
  const reason = await readSource(place, reading).catch((error: unknown) => {
    // Half an inventory may aim a play at the wrong hosts, so a fault is passed over only on request.
    if (isStrict !== false || !(error instanceof InputError)) throw error
    return messageOf(error)
  })
  const folder = fs.existsSync(place) ? path.dirname(place) : 'None'
  for (const { name, vars } of inventory.hosts.values())
    if (!known.has(name)) vars.set('inventory_file', place).set('inventory_dir', folder)
  return reason === undefined || passOver(reason)
}

function sourcesIn(folder: string, config: Config): string[] {
  const patterns = [NEVER_A_SOURCE, ...config.get('INVENTORY_IGNORE_PATTERNS').map(each => compilePattern(each))]
  const endings = config.get('INVENTORY_IGNORE_EXTS')
  return fs
    .readdirSync(folder)
    .filter(name => !patterns.some(each => name.search(each) >= 0) && !endings.some(each => name.endsWith(each)))
    .sort()
}
