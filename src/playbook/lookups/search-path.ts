import { expandPath } from '../../machine/files/expand-path.js'
import { Files } from '../../machine/files/files.js'
import { expandWildcards } from '../../machine/files/wildcards.js'
import { InputError } from '../../values/input-error.js'
import { foldersFor, type LookupContext } from './define.js'

export type Subfolder = Parameters<typeof foldersFor>[1]

const expanded = (name: string, { env }: LookupContext): string => (/^[~/]/.test(name) ? expandPath(name, env) : name)

function foldersToSearch(subfolder: Subfolder | undefined, { searchPath, cwd }: LookupContext): string[] {
  return subfolder ? foldersFor([...searchPath(), cwd], subfolder) : [...searchPath(), cwd]
}

/** The absolute path of a file that comes with the playbook. The error lists where it was looked for. */
export function findOnPath(name: string, subfolder: Subfolder, context: LookupContext): string {
  if (!name) throw new InputError('The name of the file is empty.')
  return context.files.findIn(foldersToSearch(subfolder, context), expanded(name, context))
}

/** As `findOnPath`, but gives undefined for a missing file. */
export const seekOnPath = (name: string, where: Subfolder | undefined, context: LookupContext): string | undefined =>
  context.files.seekIn(foldersToSearch(where, context), expanded(name, context))

/** kubernetes.core's lookups resolve a relative path from the current folder first, then from the search path. */
export function localPath(name: string, context: LookupContext): string {
  const folders = [process.cwd(), ...foldersFor(context.searchPath(), 'files')]
  return context.files.seekIn(folders, expandPath(name, context.env)) ?? name
}

/** The regular files that match a shell pattern, sorted. A relative pattern gives paths that begin with `folder`. */
export const globFiles = (files: Files, pattern: string, folder: string): string[] =>
  expandWildcards(files, pattern, folder).filter(file => files.peek(file)?.isFile())
