import path from 'node:path'
import { toText } from '../../values/text.js'
import { lineage, listed, type Node } from '../model.js'
import { isFolder } from '../paths.js'
import type { Plugins } from '../plugins/plugins.js'

/** The plugin types whose folders are named after them. */
const NAMED_TYPES = ['filter', 'test', 'action', 'lookup'] as const

const QUALIFIED = /^(\w+\.\w+)\.(\w[\w.]*)$/

/** Finds installed collections, for their roles, playbooks, action groups and plugins. */
export class Collections {
  private readonly found = new Map<string, string>()
  private readonly roots: string[]

  constructor(
    configured: string[],
    private readonly plugins: Plugins,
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

  folderOf(collection: string): string | undefined {
    if (this.found.has(collection) || !/^\w+\.\w+$/.test(collection)) return this.found.get(collection)
    const folder = this.roots
      .map(root => path.join(root, 'ansible_collections', ...collection.split('.')))
      .find(isFolder)
    if (!folder) return undefined
    this.check?.(folder)
    this.found.set(collection, folder)
    this.plugins.addFolder('module', path.join(folder, 'plugins/modules'), collection)
    for (const type of NAMED_TYPES) this.plugins.addFolder(type, path.join(folder, 'plugins', type), collection)
    return folder
  }

  /** Where `namespace.collection.name` leads, if that collection is installed. */
  locate(qualified: string): { collection: string; folder: string; name: string } | undefined {
    const [, collection = '', name = ''] = QUALIFIED.exec(qualified) ?? []
    const folder = collection && this.folderOf(collection)
    return folder ? { collection, folder, name } : undefined
  }
}

/** The collection that a folder lies in. */
const collectionAt = (folder: string): string | undefined =>
  /\/ansible_collections\/(\w+)\/(\w+)(?:\/|$)/.exec(folder)?.slice(1).join('.')

/** The full names that a short one may stand for here. A role does not inherit the play's `collections`. */
export function qualifiedNames(name: string, node: Node, playFolder: string): string[] {
  if (QUALIFIED.test(name)) return [name]
  const written = lineage(node)
    .filter(each => each.role === node.role)
    .flatMap(each => listed(each.keywords.get('collections')).map(toText))
  const collections = [...written, ...(node.role?.collections ?? []), collectionAt(playFolder) ?? []].flat()
  return collections.map(collection => `${collection}.${name}`)
}

/** Registers the plugins beside a playbook or in a role. */
export function addPluginFolders(plugins: Plugins, folder: string): void {
  plugins.addFolder('module', path.join(folder, 'library'))
  plugins.addFolder('module_utils', path.join(folder, 'module_utils'))
  for (const type of NAMED_TYPES) plugins.addFolder(type, path.join(folder, `${type}_plugins`))
}
