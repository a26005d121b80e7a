import { isUtf8 } from 'node:buffer'
import fs from 'node:fs'
import path from 'node:path'
import { readFile } from '../../machine/files/text-file.js'
import { InputError } from '../../values/input-error.js'
import { toText } from '../../values/text.js'
import type { Dict } from '../../values/value.js'
import { locationOf } from '../../yaml/playbook.js'
import { isExecutable } from '../paths.js'
import type { Run } from '../run/state.js'
import { builtInName } from '../settings/python-plugins.js'
import { addHosts } from './host-names.js'
import { readIniInventory } from './ini.js'
import type { Inventory } from './inventory.js'
import { splitPatterns } from './patterns.js'
import { readYamlInventory } from './yaml.js'

/** A script, or a program for Linux or macOS. */
const PROGRAM = /^(2321|7f454c46|cffaedfe|cafebabe)/
const BUILT_IN = 'host_list advanced_host_list script auto yaml ini toml constructed generator'.split(' ')
const EXPORT_ADVICE = "Write what it finds to a file with 'ansible-inventory --list --yaml', and give that to -i."

/** Reads one file or list of hosts, as the inventory plugin for its kind would. Gives the reason if there is none to. */
export async function readSource(
  source: string,
  inventory: Inventory,
  run: Run,
  isInFolder: boolean,
): Promise<string | undefined> {
  const { sources } = run
  const { config } = run.options.settings
  const enabled = config.get('INVENTORY_ENABLED').map(builtInName)
  // A collection's plugin takes only the files that name it. The user's own may take anything.
  const own = enabled.find(name => !BUILT_IN.includes(name) && run.pythonPlugins.find('inventory', name))
  const declineUnlessOwn = (reason: string): string => {
    if (own === undefined) return reason
    const message = `${source} may be meant for '${own}', a Python inventory plugin, which only Ansible can run.`
    throw config.refusal('INVENTORY_ENABLED', `${message} ${EXPORT_ADVICE}`)
  }
  const readAs = async (plugins: string[], read: () => void | Promise<void>): Promise<string | undefined> => {
    if (!plugins.some(name => enabled.includes(name)))
      return declineUnlessOwn(`The inventory ${source} is not read: enable_plugins lacks '${plugins.at(-1)}'.`)
    await read()
    return undefined
  }

  if (!fs.existsSync(source)) {
    if (source.includes(',')) return readAs(['advanced_host_list', 'host_list'], () => readList(source, inventory))
    return declineUnlessOwn(`There is no inventory ${source}. For a list of hosts, end it with a comma.`)
  }
  // A pipe can be read only once.
  const content = readFile(source)
  const once = { read: (): Buffer => (isUtf8(content) ? content : withoutComments(content)) }
  if (isExecutable(source) && PROGRAM.test(content.toString('hex', 0, 4)))
    return readAs(['script'], async () => (await import('./script.js')).readScriptInventory(source, inventory, run))
  const text = sources.readText(source, once)
  const extension = path.extname(source)
  if (extension === '.toml')
    return readAs(['toml'], async () => (await import('./toml.js')).readTomlInventory(text, source, inventory, sources))

  const yamlExtensions = config.get('inventory.yaml.yaml_extensions')
  const startsAsYaml = /^(---|%YAML|\{|["']?[\w.-]+["']?:(\s|$))/.test(/^[^#;\s].*/m.exec(text)?.[0] ?? '')
  const hasYamlName = [...yamlExtensions, '.yml', '.yaml', '.json'].includes(extension.toLowerCase())
  if (!startsAsYaml && !(hasYamlName && !/^\[[\w:-]+\]/m.test(text))) {
    if (!['', '.ini'].includes(extension) && enabled.indexOf(own ?? '') < enabled.indexOf('ini')) declineUnlessOwn('')
    return readAs(['ini'], () => readIniInventory(text, source, inventory, sources)).catch((error: unknown) => {
      if (error instanceof InputError && text.startsWith('#!'))
        error.message += ' If this is a script, make it executable.'
      throw error
    })
  }
  const groups = sources.readVariables(source, once)
  const plugin = builtInName(toText(groups.get('plugin') ?? ''))
  if (plugin) return readAs([plugin, 'auto'], () => readWithPlugin(plugin, groups, inventory, run))
  // Renaming a file to hosts.yml.off is a usual way to take it out of a folder.
  if (
    extension &&
    !yamlExtensions.includes(extension) &&
    (isInFolder || config.written('inventory.yaml.yaml_extensions'))
  )
    return declineUnlessOwn(`The inventory ${source} is not read: a YAML one ends in ${yamlExtensions.join(' or ')}.`)
  return readAs(['yaml'], () => readYamlInventory(groups, inventory))
}

/** Ansible lets an INI file's comments be in any encoding. One in UTF-16 is left alone. */
const withoutComments = (content: Buffer): Buffer =>
  content.includes(0) ? content : Buffer.from(content.toString('latin1').replace(/^[#;].*/gm, ''), 'latin1')

function readList(list: string, inventory: Inventory): void {
  for (const name of splitPatterns(list)) if (!inventory.hosts.has(name)) addHosts(inventory, name, 'ungrouped')
}

async function readWithPlugin(plugin: string, options: Dict, inventory: Inventory, run: Run): Promise<void> {
  if (plugin === 'constructed') return (await import('./constructed.js')).construct(options, inventory, run)
  if (plugin === 'generator') return (await import('./generator.js')).generate(options, inventory, run)
  const message = `'${plugin}' is a Python inventory plugin, which only Ansible can run. ${EXPORT_ADVICE}`
  throw new InputError(message, locationOf(options, 'plugin'))
}
