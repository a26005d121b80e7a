import { isUtf8 } from 'node:buffer'
import fs from 'node:fs'
import path from 'node:path'
import { readFile } from '../../machine/files/text-file.js'
import { INSTALL_ADVICE } from '../../python/install.js'
import { InputError, type Location } from '../../values/input-error.js'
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

export interface Reading {
  inventory: Inventory
  run: Run
  isInFolder: boolean
  usesCache: boolean
}

/** How we would read a source ourselves, and which of Ansible's plugins that stands for. */
interface Reader {
  plugins: string[]
  read?: () => void | Promise<void>
  /** Why it is not read, if no plugin takes it. */
  reason?: string
  /** The plugin that the file names, if that is a Python one. */
  named?: { plugin: string; location: Location | undefined }
  /** Its name says nothing of its format. */
  isGuess?: boolean
}

/** Reads one file or list of hosts, with the first enabled plugin that takes it. Gives the reason if none does. */
export async function readSource(source: string, reading: Reading): Promise<string | undefined> {
  const { inventory, run, usesCache } = reading
  const { config } = run.options.settings
  const written = config.get('INVENTORY_ENABLED')
  const enabled = written.map(builtInName)
  const isOwn = (name: string): boolean => isOwnPlugin(name, run)
  const isPython = (name: string): boolean => isOwn(name) || !BUILT_IN.includes(builtInName(name))
  const failures: string[] = []
  const isReadBy = async (names: string[]): Promise<boolean> => {
    if (names.length === 0 || !run.installs.first) return false
    const faults = await (await import('./python.js')).readWithPython(names, source, inventory, run, usesCache)
    failures.push(...(faults ?? []))
    return !faults
  }
  const explain = (reason: string): string =>
    failures.length ? `The inventory ${source} is not read. ${failures.join(' ')}` : reason

  const { plugins, read, reason, named, isGuess } = readerOf(source, reading)
  if (named && (enabled.includes('auto') || written.some(isPython))) {
    const { plugin, location } = named
    if (!run.installs.first)
      throw new InputError(`'${plugin}' is a Python inventory plugin, which needs Ansible. ${INSTALL_ADVICE}`, location)
    run.collections.locate(plugin)
    // `auto` does no more than this, and would hide whose fault a failure is.
    const isAuto = (name: string): boolean => builtInName(name) === 'auto' && /\.ya?ml$/.test(source)
    const names = written.flatMap(name => (isAuto(name) ? plugin : isPython(name) ? name : []))
    if (await isReadBy([...new Set(names)])) return undefined
    return explain(`The inventory ${source} is not read: '${plugin}' does not take a file of this name.`)
  }

  const position = written.findIndex(name => !isPython(name) && plugins.includes(builtInName(name)))
  const isOurs = read !== undefined && position >= 0
  // A collection's plugin takes only the files that name it. The user's own may take anything.
  const earlier = isOurs ? written.slice(0, position).filter(isOwn) : written.filter(isPython)
  const own = earlier.find(isOwn)
  if (own && (isGuess || !isOurs) && !run.installs.first) {
    const message = `${source} may be meant for '${own}', a Python inventory plugin, which needs Ansible.`
    throw config.refusal('INVENTORY_ENABLED', `${message} ${INSTALL_ADVICE}`)
  }
  if (await isReadBy(earlier)) return undefined
  if (!isOurs)
    return explain(reason ?? `The inventory ${source} is not read: enable_plugins lacks '${plugins.at(-1)}'.`)
  try {
    await read()
  } catch (error) {
    if (!(error instanceof InputError)) throw error
    if (await isReadBy(written.filter(name => isPython(name) && !earlier.includes(name)))) return undefined
    error.message = [error.message, ...failures].join(' ')
    throw error
  }
  return undefined
}

const isOwnPlugin = (name: string, run: Run): boolean =>
  run.pythonPlugins.find('inventory', name.replace(/^ansible\.legacy\./, '')) !== undefined

/** A file that we cannot make out may yet be a Python plugin's, so the fault waits for its turn. */
function readerOf(source: string, reading: Reading): Reader {
  try {
    return chooseReader(source, reading)
  } catch (error) {
    if (!(error instanceof InputError)) throw error
    return { plugins: BUILT_IN, read: () => Promise.reject(error) }
  }
}

function chooseReader(source: string, { inventory, run, isInFolder }: Reading): Reader {
  const { sources } = run
  const { config } = run.options.settings
  if (!fs.existsSync(source)) {
    if (source.includes(','))
      return { plugins: ['advanced_host_list', 'host_list'], read: () => readList(source, inventory) }
    return { plugins: [], reason: `There is no inventory ${source}. For a list of hosts, end it with a comma.` }
  }
  // A pipe can be read only once.
  const content = readFile(source)
  const once = { read: (): Buffer => (isUtf8(content) ? content : withoutComments(content)) }
  if (isExecutable(source) && PROGRAM.test(content.toString('hex', 0, 4)))
    return {
      plugins: ['script'],
      read: async () => (await import('./script.js')).readScriptInventory(source, inventory, run),
    }
  const text = sources.readText(source, once)
  const extension = path.extname(source)
  if (extension === '.toml')
    return {
      plugins: ['toml'],
      read: async () => (await import('./toml.js')).readTomlInventory(text, source, inventory, sources),
    }

  const yamlExtensions = config.get('inventory.yaml.yaml_extensions')
  const startsAsYaml = /^(---|%YAML|\{|["']?[\w.-]+["']?:(\s|$))/.test(/^[^#;\s].*/m.exec(text)?.[0] ?? '')
  const hasYamlName = [...yamlExtensions, '.yml', '.yaml', '.json'].includes(extension.toLowerCase())
  if (!startsAsYaml && !(hasYamlName && !/^\[[\w:-]+\]/m.test(text)))
    return {
      plugins: ['ini'],
      read: () => readIni(text, source, inventory, run),
      isGuess: !['', '.ini'].includes(extension),
    }
  const groups = sources.readVariables(source, once)
  const plugin = toText(groups.get('plugin') ?? '')
  if (plugin) return pluginReader(plugin, groups, inventory, run)
  // Renaming a file to hosts.yml.off is a usual way to take it out of a folder.
  if (
    extension &&
    !yamlExtensions.includes(extension) &&
    (isInFolder || config.written('inventory.yaml.yaml_extensions'))
  )
    return {
      plugins: [],
      reason: `The inventory ${source} is not read: a YAML one ends in ${yamlExtensions.join(' or ')}.`,
    }
  return { plugins: ['yaml'], read: () => readYamlInventory(groups, inventory) }
}

function readIni(text: string, source: string, inventory: Inventory, run: Run): void {
  try {
    readIniInventory(text, source, inventory, run.sources)
  } catch (error) {
    if (error instanceof InputError && text.startsWith('#!'))
      error.message += ' If this is a script, make it executable.'
    throw error
  }
}

/** Ansible lets an INI file's comments be in any encoding. One in UTF-16 is left alone. */
const withoutComments = (content: Buffer): Buffer =>
  content.includes(0) ? content : Buffer.from(content.toString('latin1').replace(/^[#;].*/gm, ''), 'latin1')

function readList(list: string, inventory: Inventory): void {
  for (const name of splitPatterns(list)) if (!inventory.hosts.has(name)) addHosts(inventory, name, 'ungrouped')
}

function pluginReader(plugin: string, options: Dict, inventory: Inventory, run: Run): Reader {
  const ours = isOwnPlugin(plugin, run) ? undefined : builtInName(plugin)
  const plugins = [builtInName(plugin), 'auto']
  if (ours === 'constructed')
    return { plugins, read: async () => (await import('./constructed.js')).construct(options, inventory, run) }
  if (ours === 'generator')
    return { plugins, read: async () => (await import('./generator.js')).generate(options, inventory, run) }
  return { plugins, named: { plugin, location: locationOf(options, 'plugin') } }
}
