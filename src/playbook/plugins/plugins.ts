import fs from 'node:fs'
import path from 'node:path'
import type { ModuleDefinition } from '../../module/define.js'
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
export type PluginType = Kind | 'module' | 'action' | 'lookup' | 'module_utils'

/** Documentation, backups and the like, which lie among plugins. */
const NO_PLUGIN = /^\.|^__init__\.py$|~$|\.(py[co]|swp|bak|rpm|md|txt|rst|ya?ml|json|ini|ps1|ts)$/

interface Found {
  file: string
  isConfigured: boolean
}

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
    module: new Map<string, Found>(),
    action: new Map<string, Found>(),
    lookup: new Map<string, Found>(),
  }
  /** Where Python modules find more of `ansible.module_utils`. */
  private readonly moduleUtils: Found[] = []
  /** By file. */
  private readonly programs = new Map<string, ModuleDefinition>()

  constructor(readonly env: NodeJS.ProcessEnv) {
    this.python = new PythonHost(env)
  }

  /** Registers a folder of plugins, such as a role's `library`. An earlier folder wins. A missing one is ignored. */
  addFolder(type: PluginType, folder: string, collection?: string): void {
    this.add(type, path.resolve(folder), collection, false)
  }

  /** The same for a folder that a setting names. It loses to all the others, whenever they are added. */
  addConfiguredFolder(type: PluginType, folder: string): void {
    this.add(type, path.resolve(folder), undefined, true)
  }

  /** Throws if the name is that of a plugin that cannot be run. */
  findModule(written: string): RegistryEntry | undefined {
    const name = withoutLegacy(written)
    const first = this.fileOf('module', name)
    if (!first || !isJavaScript(first)) this.refuse('action', name)
    if (!first) return undefined
    if (!isJavaScript(first)) this.programIn(name, first)
    return {
      name,
      aliases: name.includes('.') ? [] : [`ansible.legacy.${name}`],
      load: async () => {
        // A role that was loaded since may have taken the name from a configured folder.
        const file = this.fileOf('module', name) ?? first
        return isJavaScript(file) ? loadJavaScriptModule(name, file) : this.programIn(name, file)
      },
    }
  }

  /** Why the user's Python plugin of this name cannot be used. Undefined if there is none. */
  refusalOf(type: 'action' | 'lookup', name: string): string | undefined {
    const file = this.fileOf(type, withoutLegacy(name))
    const instead = type === 'action' ? 'a module in library/' : 'a filter in filter_plugins/'
    return file && `'${name}' is a Python ${type} plugin (${file}), which only Ansible can run. Write it as ${instead}.`
  }

  refuse(type: 'action' | 'lookup', name: string): void {
    const refusal = this.refusalOf(type, name)
    if (refusal) throw new InputError(refusal)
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

  private add(type: PluginType, folder: string, collection: string | undefined, isConfigured: boolean): void {
    const key = `${type}:${collection}:${isConfigured}:${folder}`
    if (this.folders.has(key) || !statOf(folder)?.isDirectory()) return
    this.folders.add(key)
    if (type === 'module_utils') return void this.moduleUtils.push({ file: folder, isConfigured })
    for (const file of pluginsIn(folder, isConfigured)) {
      if (this.ignoredEndings.some(ending => file.endsWith(ending))) continue
      const prefix = collection ? `${collection}.` : ''
      if (type === 'filter' || type === 'test') {
        if (isJavaScript(file)) this.functions[type].add(new JavaScriptFile(file, prefix), isConfigured)
        else if (file.endsWith('.py'))
          this.functions[type].add(new PythonFile(file, prefix, type, this.python), isConfigured)
        continue
      }
      const { dir, name, base } = path.parse(file)
      // In a collection, a subfolder is part of the name.
      const inner =
        collection && dir !== folder ? [`${path.relative(folder, dir).replaceAll(path.sep, '.')}.${name}`] : []
      for (const each of [name, ...(collection ? inner : [base])]) {
        const found = { file, isConfigured }
        if (beats(found, this.files[type].get(prefix + each))) this.files[type].set(prefix + each, found)
      }
    }
  }

  /** A leading underscore is the old mark of a deprecated plugin, or of an alias. */
  private fileOf(type: keyof Plugins['files'], name: string): string | undefined {
    return (this.files[type].get(name) ?? this.files[type].get(`_${name}`))?.file
  }

  private programIn(name: string, file: string): ModuleDefinition {
    const moduleUtils = (): string[] =>
      this.moduleUtils.toSorted((a, b) => Number(a.isConfigured) - Number(b.isConfigured)).map(each => each.file)
    const program = this.programs.get(file) ?? externalModule(name, file, this.env, moduleUtils)
    this.programs.set(file, program)
    return program
  }
}

function beats({ file, isConfigured }: Found, rival: Found | undefined): boolean {
  if (!rival || (rival.isConfigured && !isConfigured)) return true
  // A port to JavaScript may lie beside the original, which Ansible goes on using.
  return isJavaScript(file) && isConfigured === rival.isConfigured && path.dirname(rival.file) === path.dirname(file)
}

/** Ansible looks two folders deep. In a configured folder it looks into the subfolders first. */
function pluginsIn(folder: string, isConfigured: boolean, depth = 2): string[] {
  const paths = fs
    .readdirSync(folder)
    .filter(name => !NO_PLUGIN.test(name) && name !== 'node_modules')
    .sort()
    .map(name => path.join(folder, name))
  const own = paths.filter(each => statOf(each)?.isFile())
  const folders = depth ? paths.filter(each => statOf(each)?.isDirectory()) : []
  const deeper = folders.flatMap(each => pluginsIn(each, false, depth - 1))
  return isConfigured ? [...deeper, ...own] : [...own, ...deeper]
}
