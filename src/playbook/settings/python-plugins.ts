import fs from 'node:fs'
import path from 'node:path'
import { INSTALL_ADVICE } from '../../python/install.js'
import { runError } from '../errors.js'
import { filesBelow, isFile, isFolder, isReadable } from '../paths.js'
import type { Config } from './config.js'

/** The plugins that no playbook calls by name: Ansible takes them up because of a setting, or because they are there. */
const FOLDER_SETTINGS = {
  cache: 'DEFAULT_CACHE_PLUGIN_PATH',
  callback: 'DEFAULT_CALLBACK_PLUGIN_PATH',
  connection: 'DEFAULT_CONNECTION_PLUGIN_PATH',
  inventory: 'DEFAULT_INVENTORY_PLUGIN_PATH',
  strategy: 'DEFAULT_STRATEGY_PLUGIN_PATH',
  vars: 'DEFAULT_VARS_PLUGIN_PATH',
} as const

/** The folders that inventory and vars plugins come from, with what they use in turn. */
const LOADED_FOLDERS = {
  inventory: 'inventory_plugins',
  vars: 'vars_plugins',
  cache: 'cache_plugins',
  fragment: 'doc_fragments',
}

type Type = keyof typeof FOLDER_SETTINGS

const TYPES = Object.keys(FOLDER_SETTINGS) as Type[]
const WAITS_TO_BE_ENABLED = /^\s*(REQUIRES|CALLBACK_NEEDS)_(ENABLED|WHITELIST)\s*(:\s*bool\s*)?=\s*True/m
const IS_STDOUT = /^\s*CALLBACK_TYPE\s*=\s*['"]stdout/m
const SOPS = 'community.sops.sops'

export const builtInName = (name: string): string => name.replace(/^ansible\.(builtin|legacy)\./, '')

/** Finds the Python plugins that Ansible would run unasked. One that could change the run, and cannot be run, stops it. */
export class PythonPlugins {
  /** The vars plugins in use: their files, or their names if they are a collection's. */
  readonly vars: string[] = []
  /** Those beside playbooks and in roles, by the name of Ansible's loader. */
  readonly ownFolders: Record<string, string[]> = {}
  private readonly files = new Map<string, string>()
  private readonly seen = new Set<string>()

  constructor(
    private readonly config: Config,
    private readonly warn: (message: string) => void,
    /** Whether Ansible is installed, and the collection too. To ask starts Python. */
    private readonly isInstalled: (collection?: string) => boolean,
  ) {}

  find(type: Type, name: string): string | undefined {
    return this.files.get(`${type} ${name}`)
  }

  /** Takes up those that the settings name. */
  addConfigured(): void {
    const { config } = this
    for (const type of TYPES) for (const folder of config.get(FOLDER_SETTINGS[type])) this.addFolder(type, folder, 2)
    for (const name of config.get('VARIABLE_PLUGINS_ENABLED')) {
      if (!builtInName(name).includes('.') || name === SOPS) continue
      if (!this.isInstalled()) throw config.refusal('VARIABLE_PLUGINS_ENABLED', needsAnsible(name))
      this.vars.push(name)
    }
  }

  /** For the folder of a playbook or a role. */
  addBeside(folder: string): void {
    if (this.seen.has(folder)) return
    this.seen.add(folder)
    for (const type of TYPES) this.addFolder(type, path.join(folder, `${type}_plugins`), 0)
    for (const [loader, name] of Object.entries(LOADED_FOLDERS))
      if (isFolder(path.join(folder, name))) (this.ownFolders[loader] ??= []).push(path.resolve(folder, name))
    this.checkVariablesIn(folder)
  }

  /** The plugin of SOPS is needed only where there are files for it. Without it, their ciphertext would be deployed. */
  checkVariablesIn(folder: string): void {
    if (!this.config.get('VARIABLE_PLUGINS_ENABLED').includes(SOPS) || this.vars.includes(SOPS)) return
    const file = ['group_vars', 'host_vars']
      .flatMap(name => filesBelow(path.join(folder, name), /./))
      .find(each => /\.sops\.\w+$/.test(each) || fs.readFileSync(each, 'latin1').includes('ENC[AES256_GCM,'))
    if (!file) return
    if (this.isInstalled('community.sops')) return void this.vars.push(SOPS)
    const advice = this.isInstalled() ? "Run 'ansible-galaxy collection install community.sops'." : INSTALL_ADVICE
    throw this.config.refusal('VARIABLE_PLUGINS_ENABLED', `${file} needs the vars plugin ${SOPS}. ${advice}`)
  }

  private addFolder(type: Type, folder: string, depth: number): void {
    for (const file of pythonFilesIn(folder, depth)) {
      const { name } = path.parse(file)
      if (this.find(type, name)) continue
      this.files.set(`${type} ${name}`, file)
      if (!this.isUsed(type, name, () => fs.readFileSync(file, 'latin1'))) continue
      if (type === 'callback') this.warn(`The callback plugin ${file} is not run: only Ansible can run it.`)
      else if (type !== 'vars') throw runError(refusalOf(type, file))
      else if (this.isInstalled()) this.vars.push(file)
      else throw runError(needsAnsible(file))
    }
  }

  private isUsed(type: Type, name: string, source: () => string): boolean {
    const isAmong = (...names: string[]): boolean => names.some(each => each.replace(/^ansible\.legacy\./, '') === name)
    switch (type) {
      case 'vars':
        if (!/\bVarsModule\b/.test(source())) return false
        return isAmong(...this.config.get('VARIABLE_PLUGINS_ENABLED')) || !WAITS_TO_BE_ENABLED.test(source())
      case 'callback':
        // The reports answer for those that are enabled by name.
        return /\bCallbackModule\b/.test(source()) && !WAITS_TO_BE_ENABLED.test(source()) && !IS_STDOUT.test(source())
      // These would take the place of one that is built in. Any other name is refused where it is given.
      case 'cache':
        return isAmong(this.config.get('CACHE_PLUGIN'))
      case 'strategy':
        return isAmong(this.config.get('DEFAULT_STRATEGY'))
      case 'connection':
        return name === 'local' && /\bConnectionBase\b/.test(source())
      case 'inventory':
        return false
    }
  }
}

/** Ansible looks two levels below a configured folder, and none below one that lies beside a playbook. */
function pythonFilesIn(folder: string, depth: number): string[] {
  if (!isFolder(folder) || !isReadable(folder)) return []
  return fs
    .readdirSync(folder)
    .filter(name => !/^\.|^__/.test(name))
    .map(name => path.join(folder, name))
    .flatMap(each => (each.endsWith('.py') && isFile(each) ? each : depth ? pythonFilesIn(each, depth - 1) : []))
    .filter(isReadable)
}

const needsAnsible = (name: string): string =>
  `'${name}' is a Python vars plugin, which needs Ansible. ${INSTALL_ADVICE}`

const refusalOf = (type: Type, name: string): string =>
  `'${name}' is a Python ${type} plugin, which only Ansible can run. Take it out of use, or run this with Ansible.`
