import fs from 'node:fs'
import path from 'node:path'
import { supervised } from '../../machine/cleanup-on-kill.js'
import { expandHome } from '../../machine/files/expand-path.js'
import { InputError } from '../../values/input-error.js'
import { isDict, type Dict } from '../../values/value.js'
import { VARS_EXTENSIONS, isExecutable, isFolder } from '../paths.js'
import type { Run } from '../run/state.js'
import { addHosts } from './host-names.js'
import { readIniInventory } from './ini.js'
import { Inventory } from './inventory.js'
import { splitPatterns } from './patterns.js'
import { assign, readScriptInventory, readYamlInventory } from './yaml-and-json.js'

type Context = Pick<Run, 'sources' | 'options' | 'emit'>

const SYSTEM_INVENTORY = '/etc/ansible/hosts'
const IGNORED = /^\.|^(group_vars|host_vars|vars_plugins)$|(~|\.(pyc|pyo|swp|bak|rpm|md|txt|rst|orig|cfg|retry))$/

/** Reads each `-i`: a list of hosts, a file, a script, or a folder of them. */
export async function loadInventory(context: Context): Promise<Inventory> {
  const inventory = new Inventory()
  const given = context.options.inventory
  for (const source of given.length || !fs.existsSync(SYSTEM_INVENTORY) ? given : [SYSTEM_INVENTORY]) {
    const place = path.resolve(expandHome(source))
    if (fs.existsSync(place)) {
      inventory.folders.push(isFolder(place) ? place : path.dirname(place))
      await readSource(place, inventory, context)
    } else if (source.includes(',')) {
      const fresh = splitPatterns(source).filter(name => !inventory.hosts.has(name))
      for (const { vars } of fresh.flatMap(name => addHosts(inventory, name, 'ungrouped')))
        vars.set('inventory_file', source).set('inventory_dir', 'None')
    } else {
      const message = `There is no inventory ${source}. For a list of hosts, end it with a comma.`
      context.emit({ event: 'warning', message })
    }
  }
  return inventory
}

async function readSource(place: string, inventory: Inventory, context: Context): Promise<void> {
  if (isFolder(place)) {
    for (const name of fs.readdirSync(place).sort())
      if (!IGNORED.test(name)) await readSource(path.join(place, name), inventory, context)
    return
  }
  const known = inventory.hosts.size
  await readInventoryFile(place, inventory, context)
  for (const { vars } of [...inventory.hosts.values()].slice(known))
    vars.set('inventory_file', place).set('inventory_dir', path.dirname(place))
}

async function readInventoryFile(file: string, inventory: Inventory, context: Context): Promise<void> {
  const { sources } = context
  const text = sources.readText(file)
  if (text.startsWith('#!') && isExecutable(file)) return readScript(file, inventory, context)
  const extension = path.extname(file).toLowerCase()
  const startsAsYaml = /^(---|\{|[\w-]+:\s*(#.*)?$)/.test(/^[^#;\s].*/m.exec(text)?.[0] ?? '')
  const isYaml = startsAsYaml || (VARS_EXTENSIONS.includes(extension) && !/^\[[\w:-]+\]/m.test(text))
  if (isYaml) readYamlInventory(sources.readVariables(file), inventory)
  else readIniInventory(text, file, inventory, sources)
}

async function readScript(file: string, inventory: Inventory, { sources, options }: Context): Promise<void> {
  const { execa } = await import('execa')
  const ask = async (...args: string[]): Promise<Dict> => {
    const run = await supervised(() =>
      execa(file, args, { env: options.env, reject: false, cancelSignal: options.signal }),
    )
    options.signal.throwIfAborted()
    const answer = run.failed ? null : sources.parseYaml(run.stdout, `${file} ${args.join(' ')}`)
    if (isDict(answer)) return answer
    throw new InputError(`The inventory script ${file} gave no JSON object for ${args.join(' ')}. ${run.stderr}`.trim())
  }
  const known = inventory.hosts.size
  const groups = await ask('--list')
  readScriptInventory(groups, inventory)
  if (groups.has('_meta')) return
  for (const host of [...inventory.hosts.values()].slice(known)) assign(host.vars, await ask('--host', host.name))
}
