import fs from 'node:fs'
import path from 'node:path'
import type { ModuleDefinition } from '../../module/define.js'
import { after, type Awaitable } from '../../templating/awaitable.js'
import type { Callable } from '../../templating/engine.js'
import { isBuiltIn, shortName } from '../../templating/library.js'
import type { LookupContext } from '../lookups/define.js'
import { statOf } from '../paths.js'
import { FILE_FUNCTIONS } from './file-functions.js'
import { JavaScriptFile, isJavaScript } from './javascript.js'
import type { Controller } from './python/controller.js'
import { PythonFile } from './python/file.js'
import { UserFunctions, type Kind, type UserFunction } from './user-functions.js'

/** The plugins that go by their file's name. */
export type NamedType = 'module' | 'action' | 'lookup' | 'connection' | 'become'
export type PluginType = Kind | NamedType | 'module_utils'

export interface FoundPlugin {
  /** As Ansible's loader knows it. */
  name: string
  file: string
}

/** Documentation, backups and the like, which lie among plugins. */
const NO_PLUGIN = /^\.|^__init__\.py$|~$|\.(py[co]|swp|bak|rpm|md|txt|rst|ya?ml|json|ini|ps1|ts)$/

interface Found {
  file: string
  isConfigured: boolean
}

export const isOurFunction = (kind: Kind, name: string): boolean =>
  isBuiltIn(kind, name) || FILE_FUNCTIONS[kind].has(shortName(name))

const withoutLegacy = (name: string): string => name.replace(/^ansible\.legacy\./, '')

/** The plugins that lie outside `templating` and the registry: filters that touch files, the user's own, and Ansible's. */
export class Plugins {
  /** `module_ignore_exts` */
  ignoredEndings: string[] = []
  /** Those beside playbooks and in roles, for Ansible's loader. */
  readonly ownFolders: Partial<Record<PluginType, string[]>> = {}
  /** The modules that have been read, by file. */
  readonly programs = new Map<string, ModuleDefinition>()
  private readonly folders = new Set<string>()
  private readonly functions = { filter: new UserFunctions(), test: new UserFunctions() }
  /** By the name that a playbook calls each. */
  private readonly files = {
    module: new Map<string, Found>(),
    action: new Map<string, Found>(),
    lookup: new Map<string, Found>(),
    connection: new Map<string, Found>(),
    become: new Map<string, Found>(),
  }
  private readonly utilities: Found[] = []

  constructor(private readonly controller: Controller) {}

  /** Where Python modules find more of `ansible.module_utils`. */
  get moduleUtils(): string[] {
    return this.utilities.toSorted((a, b) => Number(a.isConfigured) - Number(b.isConfigured)).map(each => each.file)
  }

  /** Registers a folder of plugins, such as a role's `library`. An earlier folder wins. A missing one is ignored. */
  addFolder(type: PluginType, folder: string, collection?: string): void {
    this.add(type, path.resolve(folder), collection, false)
  }

  /** The same for a folder that a setting names. It loses to all the others, whenever they are added. */
  addConfiguredFolder(type: PluginType, folder: string): void {
    this.add(type, path.resolve(folder), undefined, true)
  }

  /** A leading underscore is the old mark of a deprecated plugin, or of an alias. */
  fileOf(type: NamedType, name: string): string | undefined {
    return (this.files[type].get(name) ?? this.files[type].get(`_${name}`))?.file
  }

  /** For filters and tests, only those of the files that have been loaded or that seem to define `wanted`. */
  namesOf(type: NamedType | Kind, wanted: string): Iterable<string> {
    return type === 'filter' || type === 'test' ? this.functions[type].names(wanted) : this.files[type].keys()
  }

  /** The user's own come first, except for the full name of one of ours. */
  findCallable(kind: Kind, name: string, context: LookupContext): Awaitable<Callable | undefined> {
    return after(this.findOwn(kind, name, context.signal), own =>
      own ? own.source.callable(own.name, context) : FILE_FUNCTIONS[kind].get(shortName(name))?.(context),
    )
  }

  findOwn(kind: Kind, name: string, signal?: AbortSignal): Awaitable<UserFunction | undefined> {
    if (this.functions[kind].isEmpty) return undefined
    // Otherwise it would depend on whether another name has led to the collection.
    if (withoutLegacy(name).includes('.') && isOurFunction(kind, name)) return undefined
    return this.functions[kind].find(withoutLegacy(name), () => isOurFunction(kind, name), signal)
  }

  /** Starts Python early, if a file of tasks or variables names a filter that needs it. */
  expect(text: string): void {
    if (this.functions.filter.isEmpty) return
    const names = new Set(text.match(/(?<=\| ?)\w+/g))
    // What goes wrong will do so again in the task, which reports it.
    for (const name of names) this.functions.filter.expect(name).catch(() => undefined)
  }

  private add(type: PluginType, folder: string, collection: string | undefined, isConfigured: boolean): void {
    const key = `${type}:${collection}:${isConfigured}:${folder}`
    if (this.folders.has(key) || !statOf(folder)?.isDirectory()) return
    this.folders.add(key)
    if (!collection && !isConfigured) (this.ownFolders[type] ??= []).push(folder)
    if (type === 'module_utils') return void this.utilities.push({ file: folder, isConfigured })
    for (const file of pluginsIn(folder, isConfigured)) {
      if (this.ignoredEndings.some(ending => file.endsWith(ending))) continue
      const prefix = collection ? `${collection}.` : ''
      if (type === 'filter' || type === 'test') {
        if (isJavaScript(file)) this.functions[type].add(new JavaScriptFile(file, prefix), isConfigured)
        else if (file.endsWith('.py'))
          this.functions[type].add(new PythonFile(file, prefix, type, this.controller, this.ownFolders), isConfigured)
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
