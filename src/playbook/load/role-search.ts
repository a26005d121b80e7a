import path from 'node:path'
import { expandHome } from '../../machine/files/expand-path.js'
import { runError } from '../errors.js'
import type { Node } from '../model.js'
import { DISK, isFolder } from '../paths.js'
import type { PlayRun } from '../run/state.js'
import { qualifiedNames, type Reach } from './collections.js'
import { collectionHint } from './unknown-names.js'

export interface FoundRole {
  name: string
  path: string
  collection?: string
}

/** Collections first; then `roles` beside the playbook, `roles_path`, beside the role that asks, and the playbook's folder. */
export function findRole(name: string, node: Node, { run, play }: PlayRun, files = DISK): FoundRole {
  const inCollection = (reach: Reach): FoundRole | undefined => {
    for (const qualified of qualifiedNames(name, node, play.folder)) {
      const found = run.collections.locate(qualified, reach)
      const folder = found && path.join(found.folder, 'roles', ...found.name.split('.'))
      if (found && folder && isFolder(folder)) return { name: qualified, path: folder, collection: found.collection }
    }
    return undefined
  }
  const configured = inCollection('configured')
  if (configured) return configured
  const beside = node.role ? [path.dirname(node.role.path)] : []
  const folders = [path.join(play.folder, 'roles'), ...run.options.settings.rolesPath, ...beside, play.folder]
  const folder = name && files.seekIn([...folders, '.'], expandHome(name), stats => stats.isDirectory())
  if (folder) return { name, path: folder }
  // These come last, since finding them starts Python.
  const shipped = inCollection('anywhere')
  if (shipped) return shipped
  throw runError(
    `The role '${name}' was not found in ${folders.join(', ')}, or in any collection.${collectionHint(name, run)}`,
  )
}
