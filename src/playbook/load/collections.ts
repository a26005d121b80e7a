import fs from 'node:fs'
import path from 'node:path'
import { FAILSAFE_SCHEMA, load } from 'js-yaml'
import { readTextFile } from '../../machine/files/text-file.js'
import type { Installs } from '../../python/install.js'
import { InputError, messageOf } from '../../values/input-error.js'
import { memberOf, membersOf } from '../../values/members.js'
import { toText } from '../../values/text.js'
import { lineage, listed, type Node } from '../model.js'
import { isFile, isFolder } from '../paths.js'
import type { Plugins } from '../plugins/plugins.js'

/** The plugin types whose folders are named after them. */
const NAMED_TYPES = ['filter', 'test', 'action', 'lookup', 'connection', 'become'] as const

export const QUALIFIED = /^(\w+\.\w+)\.(\w[\w.]*)$/

export const BUILTIN = 'ansible.builtin'

/** Whether to look among the collections that came with Ansible too. To find them, Python is started. */
export type Reach = 'configured' | 'anywhere'

export interface Removal {
  warning_text?: string
  removal_version?: string
  removal_date?: string
}

/** An entry of `plugin_routing`. */
export interface Route {
  redirect?: string
  action_plugin?: string
  deprecation?: Removal
  tombstone?: Removal
}

/** Finds installed collections, for their roles, playbooks, action groups and plugins. */
export class Collections {
  readonly roots: string[]
  /** The deprecated names that have been warned of. */
  readonly warnedOf = new Set<string>()
  private readonly found = new Map<string, string>()
  private readonly runtimes = new Map<string, unknown>()

  constructor(
    configured: string[],
    private readonly plugins: Plugins,
    private readonly installs: Installs,
    /** `collections_scan_sys_path` */
    private readonly scansInstall: boolean,
    /** Sees each collection before it is first used, and may throw. */
    private readonly check?: (folder: string) => void,
  ) {
    this.roots = configured.map(root => (path.basename(root) === 'ansible_collections' ? path.dirname(root) : root))
  }

  /** Searches a playbook's `collections` folder too, and the collection that the playbook is in. */
  addPlaybookFolder(folder: string): void {
    const outer = /^(.*)\/ansible_collections\/\w+\/\w+(\/|$)/.exec(folder)?.[1]
    this.roots.unshift(path.join(folder, 'collections'), ...(outer ? [outer] : []))
  }

  /** For ansible.builtin it is ansible-core's own package. */
  folderOf(collection: string, reach: Reach = 'anywhere'): string | undefined {
    if (this.found.has(collection) || !/^\w+\.\w+$/.test(collection)) return this.found.get(collection)
    const folder = this.search(collection, reach)
    if (!folder) return undefined
    this.check?.(folder)
    this.found.set(collection, folder)
    this.plugins.addFolder('module', path.join(folder, collection === BUILTIN ? '' : 'plugins', 'modules'), collection)
    for (const type of NAMED_TYPES) this.plugins.addFolder(type, path.join(folder, 'plugins', type), collection)
    return folder
  }

  /** Where `namespace.collection.name` leads, if that collection is installed. */
  locate(qualified: string, reach?: Reach): { collection: string; folder: string; name: string } | undefined {
    const [, collection = '', name = ''] = QUALIFIED.exec(qualified) ?? []
    const folder = collection && this.folderOf(collection, reach)
    return folder ? { collection, folder, name } : undefined
  }

  /** What a collection's meta/runtime.yml says of one of its names. */
  routeOf(type: string, qualified: string, reach?: Reach): Route | undefined {
    const found = this.locate(qualified, reach)
    if (!found) return undefined
    return (memberOf(this.routesIn(found.collection, type), found.name) as Route) || undefined
  }

  /** The full names that a collection redirects to others. */
  redirectedNames(collection: string, type: string): string[] {
    return membersOf(this.routesIn(collection, type)).flatMap(([name, route]) =>
      memberOf(route, 'redirect') ? `${collection}.${name}` : [],
    )
  }

  /** The entries of an action group, as they are written. */
  groupOf(qualified: string): unknown[] | undefined {
    const found = this.locate(qualified)
    const groups = found && memberOf(this.runtimeOf(found.collection), 'action_groups')
    const entries = found && (memberOf(groups, qualified) ?? memberOf(groups, found.name))
    return entries === undefined ? undefined : [entries].flat()
  }

  /** The names of all the installed collections. */
  names(): string[] {
    const shipped = this.scansInstall ? (this.installs.first?.collectionRoots ?? []) : []
    const within = (folder: string): string[] => (isFolder(folder) ? fs.readdirSync(folder) : [])
    return [...this.roots, ...shipped]
      .map(root => path.join(root, 'ansible_collections'))
      .flatMap(top => within(top).flatMap(space => within(path.join(top, space)).map(name => `${space}.${name}`)))
  }

  private routesIn(collection: string, type: string): unknown {
    return memberOf(memberOf(this.runtimeOf(collection), 'plugin_routing'), type === 'module' ? 'modules' : type)
  }

  private runtimeOf(collection: string): unknown {
    const folder = this.folderOf(collection)
    if (!folder) return undefined
    const file = path.join(folder, collection === BUILTIN ? 'config/ansible_builtin_runtime.yml' : 'meta/runtime.yml')
    if (!this.runtimes.has(file)) this.runtimes.set(file, isFile(file) ? readRuntime(file) : undefined)
    return this.runtimes.get(file)
  }

  private search(collection: string, reach: Reach): string | undefined {
    if (collection === BUILTIN) return reach === 'anywhere' ? this.installs.first?.folder : undefined
    const inner = `ansible_collections/${collection.replace('.', '/')}`
    const folderIn = (root: string): string => path.join(root, inner)
    // One that is missing is sought again for each task, so the quick test comes first.
    const holds = (root: string): boolean => fs.existsSync(`${root || '.'}/${inner}`) && isFolder(folderIn(root))
    const configured = this.roots.find(holds)
    if (configured ?? (reach === 'configured' || !this.scansInstall)) return configured && folderIn(configured)
    const root = this.installs.find(each => each.collectionRoots.some(holds))?.collectionRoots.find(holds)
    // It may be another Python's, and the controller must find it too.
    if (root && !this.installs.first?.collectionRoots.includes(root)) this.roots.push(root)
    return root && folderIn(root)
  }
}

/** Not with the playbook reader: ansible-core's has 10,000 lines, and none of it is the user's text. */
function readRuntime(file: string): unknown {
  const text = readTextFile(file)
  try {
    return /^[^#\s-]/m.test(text) ? load(text, { schema: FAILSAFE_SCHEMA, json: true }) : undefined
  } catch (error) {
    throw new InputError(`Cannot read ${file}: ${messageOf(error)}`)
  }
}

/** The collection that a folder lies in. */
const collectionAt = (folder: string): string | undefined =>
  /\/ansible_collections\/(\w+)\/(\w+)(?:\/|$)/.exec(folder)?.slice(1).join('.')

/** Where a short name is sought here, in order. A role does not inherit the play's `collections`. */
export function searchedCollections(node: Node, playFolder: string): string[] {
  const written = lineage(node)
    .filter(each => each.role === node.role)
    .flatMap(each => listed(each.keywords.get('collections')).map(toText))
    .concat(node.role?.collections ?? [])
  const playbooks = collectionAt(playFolder)
  if (!playbooks || written.includes(playbooks)) return written
  return node.role?.collection ? [...written, playbooks] : [playbooks, ...written]
}

/** The full names that a short one may stand for here. */
export const qualifiedNames = (name: string, node: Node, playFolder: string): string[] =>
  QUALIFIED.test(name) ? [name] : searchedCollections(node, playFolder).map(collection => `${collection}.${name}`)

/** Registers the plugins beside a playbook or in a role. */
export function addPluginFolders(plugins: Plugins, folder: string): void {
  plugins.addFolder('module', path.join(folder, 'library'))
  plugins.addFolder('module_utils', path.join(folder, 'module_utils'))
  for (const type of NAMED_TYPES) plugins.addFolder(type, path.join(folder, `${type}_plugins`))
}
