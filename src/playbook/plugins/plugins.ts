import fs from 'node:fs'
import path from 'node:path'
import type { RegistryEntry } from '../../module/registry.js'
import { after, type Awaitable } from '../../templating/awaitable.js'
import type { Callable } from '../../templating/engine.js'
import { isBuiltIn, shortName } from '../../templating/library.js'
import { InputError } from '../../values/input-error.js'
import type { LookupContext } from '../lookups/define.js'
import { statOf } from '../paths.js'
import { FILE_LIBRARY } from './file-library.js'
import { foreignModule } from './foreign-module.js'
import { JavaScriptFile, isJavaScript, loadJavaScriptModule } from './javascript.js'
import { PythonFile } from './python-file.js'
import { PythonHost } from './python-host.js'
import { UserFunctions, type Kind, type UserFunction } from './user-functions.js'

/** Actions and lookups are taken in only so that they can be refused by name. */
export type PluginSort = Kind | 'module' | 'action' | 'lookup'

/** Documentation, backups and the like, which lie among plugins. */
const NO_PLUGIN = /^\.|^__init__\.py$|~$|\.(py[co]|swp|bak|rpm|md|txt|rst|ya?ml|json|ini|ps1|ts)$/

const withoutLegacy = (name: string): string => name.replace(/^ansible\.legacy\./, '')

/** The filters, tests and modules that lie outside `templating` and the registry: those that touch files, and the user's own. */
export class Plugins {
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

  /** Takes in a folder of one sort, such as a role's `library`. One that does not exist is passed over. */
  addFolder(sort: PluginSort, folder: string, collection?: string): void {
    const key = `${sort}:${collection}:${path.resolve(folder)}`
    if (this.folders.has(key) || !statOf(folder)?.isDirectory()) return
    this.folders.add(key)
    const prefix = collection ? `${collection}.` : ''
    for (const file of pluginsIn(path.resolve(folder))) {
      if (sort === 'filter' || sort === 'test') {
        if (isJavaScript(file)) this.functions[sort].add(new JavaScriptFile(file, prefix))
        else if (file.endsWith('.py')) this.functions[sort].add(new PythonFile(file, prefix, sort, this.python))
        continue
      }
      const name = prefix + path.parse(file).name
      // A port to JavaScript may lie beside the original, which Ansible goes on using.
      const rival = this.files[sort].get(name)
      if (!rival || (isJavaScript(file) && path.dirname(rival) === path.dirname(file))) this.files[sort].set(name, file)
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
  refuse(sort: 'action' | 'lookup', name: string): void {
    const file = this.files[sort].get(withoutLegacy(name))
    if (!file) return
    const instead = sort === 'action' ? 'a module in library/' : 'a filter in filter_plugins/'
    throw new InputError(
      `'${name}' is a Python ${sort} plugin (${file}), which only Ansible can run. Write it as ${instead}.`,
    )
  }

  /** The user's own come first, except for a name that begins with `ansible.builtin`. */
  findCallable(kind: Kind, name: string, around: LookupContext): Awaitable<Callable | undefined> {
    return after(this.findOwn(kind, name, around.signal), own =>
      own ? own.source.callable(own.name, around.signal) : FILE_LIBRARY[kind].get(shortName(name))?.(around),
    )
  }

  /** Whether `findCallable` would find the name. Rejects if a plugin that might define it cannot be loaded. */
  mayProvide(kind: Kind, name: string): Awaitable<boolean> {
    return FILE_LIBRARY[kind].has(shortName(name)) || after(this.findOwn(kind, name), Boolean)
  }

  close(): Promise<void> {
    return this.python.close()
  }

  private findOwn(kind: Kind, name: string, signal?: AbortSignal): Awaitable<UserFunction | undefined> {
    if (this.functions[kind].isEmpty) return undefined
    const isOurs = (): boolean => isBuiltIn(kind, name) || FILE_LIBRARY[kind].has(shortName(name))
    return this.functions[kind].find(withoutLegacy(name), isOurs, signal)
  }

  private entryFor(name: string, file: string): RegistryEntry {
    const aliases = name.includes('.') ? [] : [`ansible.legacy.${name}`]
    const foreign = isJavaScript(file) ? undefined : foreignModule(name, file, this.env)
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
