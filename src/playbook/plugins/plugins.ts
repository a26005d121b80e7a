import fs from 'node:fs'
import path from 'node:path'
import type { RegistryEntry } from '../../module/registry.js'
import { after, type Awaitable } from '../../templating/awaitable.js'
import type { Callable } from '../../templating/engine.js'
import { isBuiltIn, shortName } from '../../templating/library.js'
import { InputError } from '../../values/input-error.js'
import type { LookupContext } from '../lookups/define.js'
import { statOf } from '../paths.js'
import { externalModule } from './external-module.js'
import { FILE_FUNCTIONS } from './file-functions.js'
import { JavaScriptFile, isJavaScript, loadJavaScriptModule } from './javascript.js'
import { PythonFile } from './python-file.js'
import { PythonHost } from './python-host.js'
import { UserFunctions, type Kind, type UserFunction } from './user-functions.js'

/** Action and lookup plugins are registered only so that they can be refused by name. */
export type PluginType = Kind | 'module' | 'action' | 'lookup'

/** Documentation, backups and the like, which lie among plugins. */
const NO_PLUGIN = /^\.|^__init__\.py$|~$|\.(py[co]|swp|bak|rpm|md|txt|rst|ya?ml|json|ini|ps1|ts)$/

const withoutLegacy = (name: string): string => name.replace(/^ansible\.legacy\./, '')

/** The filters, tests and modules that lie outside `templating` and the registry: those that touch files, and the user's own. */
export class Plugins {
  /** `module_ignore_exts` */
  ignoredEndings: string[] = []
  private readonly python: PythonHost
  private readonly folders = new Set<string>()
  private readonly functions = { filter: new UserFunctions(), test: new UserFunctions() }
  /** By the name that a playbook calls each. */
  private readonly files = {
    module: new Map<string, string>(),
    action: new Map<string, string>(),
    lookup: new Map<string, string>(),
  }
  private readonly modules = new Map<string, RegistryEntry>()

  constructor(readonly env: NodeJS.ProcessEnv) {
    this.python = new PythonHost(env)
  }

  /** Registers a folder of plugins, such as a role's `library`. A missing folder is ignored. */
  addFolder(type: PluginType, folder: string, collection?: string): void {
    const key = `${type}:${collection}:${path.resolve(folder)}`
    if (this.folders.has(key) || !statOf(folder)?.isDirectory()) return
    this.folders.add(key)
    const prefix = collection ? `${collection}.` : ''
    for (const file of pluginsIn(path.resolve(folder))) {
      if (this.ignoredEndings.some(ending => file.endsWith(ending))) continue
      if (type === 'filter' || type === 'test') {
        if (isJavaScript(file)) this.functions[type].add(new JavaScriptFile(file, prefix))
        else if (file.endsWith('.py')) this.functions[type].add(new PythonFile(file, prefix, type, this.python))
        continue
      }
      const name = prefix + path.parse(file).name
      // A port to JavaScript may lie beside the original, which Ansible goes on using.
      const rival = this.files[type].get(name)
      if (!rival || (isJavaScript(file) && path.dirname(rival) === path.dirname(file))) this.files[type].set(name, file)
    }
  }

  /** Throws if the name is that of a plugin that cannot be run. */
  findModule(written: string): RegistryEntry | undefined {
    const name = withoutLegacy(written)
    const file = this.files.module.get(name)
    if (!file || !isJavaScript(file)) this.refuse('action', name)
    if (!file) return undefined
    const entry = this.modules.get(name) ?? this.entryFor(name, file)
    this.modules.set(name, entry)
    return entry
  }

  /** Throws if the user has a Python plugin of this name. */
  refuse(type: 'action' | 'lookup', name: string): void {
    const file = this.files[type].get(withoutLegacy(name))
    if (!file) return
    const instead = type === 'action' ? 'a module in library/' : 'a filter in filter_plugins/'
    throw new InputError(
      `'${name}' is a Python ${type} plugin (${file}), which only Ansible can run. Write it as ${instead}.`,
    )
  }

  /** The user's own come first, except for a name that begins with `ansible.builtin`. */
  findCallable(kind: Kind, name: string, context: LookupContext): Awaitable<Callable | undefined> {
    return after(this.findOwn(kind, name, context.signal), own =>
      own ? own.source.callable(own.name, context.signal) : FILE_FUNCTIONS[kind].get(shortName(name))?.(context),
    )
  }

  /** Whether `findCallable` would find the name. Rejects if a plugin that might define it cannot be loaded. */
  mayProvide(kind: Kind, name: string): Awaitable<boolean> {
    return FILE_FUNCTIONS[kind].has(shortName(name)) || after(this.findOwn(kind, name), Boolean)
  }

  close(): Promise<void> {
    return this.python.close()
  }

  private findOwn(kind: Kind, name: string, signal?: AbortSignal): Awaitable<UserFunction | undefined> {
    if (this.functions[kind].isEmpty) return undefined
    const isOurs = (): boolean => isBuiltIn(kind, name) || FILE_FUNCTIONS[kind].has(shortName(name))
    return this.functions[kind].find(withoutLegacy(name), isOurs, signal)
  }

  private entryFor(name: string, file: string): RegistryEntry {
    const aliases = name.includes('.') ? [] : [`ansible.legacy.${name}`]
    const foreign = isJavaScript(file) ? undefined : externalModule(name, file, this.env)
    return { name, aliases, load: async () => foreign ?? loadJavaScriptModule(name, file) }
  }
}

/** Ansible looks two folders deep. */
function pluginsIn(folder: string, depth = 2): string[] {
  const paths = fs
    .readdirSync(folder)
    .filter(name => !NO_PLUGIN.test(name) && name !== 'node_modules')
    .sort()
    .map(name => path.join(folder, name))
  const folders = depth ? paths.filter(each => statOf(each)?.isDirectory()) : []
  return [...paths.filter(each => statOf(each)?.isFile()), ...folders.flatMap(each => pluginsIn(each, depth - 1))]
}
