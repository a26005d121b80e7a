import { expandPath } from '../../machine/files/expand-path.js'
import { Files } from '../../machine/files/files.js'
import { expandWildcards } from '../../machine/files/wildcards.js'
import { InputError } from '../../values/input-error.js'
import { foldersFor, type LookupContext } from './define.js'

export type FileSort = Parameters<typeof foldersFor>[1]

const expanded = (name: string, { env }: LookupContext): string => (/^[~/]/.test(name) ? expandPath(name, env) : name)

function foldersToSearch(sort: FileSort | undefined, { searchPath, cwd }: LookupContext): string[] {
  return sort ? foldersFor([...searchPath(), cwd], sort) : [...searchPath(), cwd]
}

/** The absolute path of a file that comes with the playbook. The error lists where it was looked for. */
export function findOnPath(name: string, sort: FileSort, around: LookupContext): string {
  if (!name) throw new InputError('The name of the file is empty.')
  return around.files.findIn(foldersToSearch(sort, around), expanded(name, around))
}

/** As `findOnPath`, where a missing file is no fault. */
export const seekOnPath = (name: string, sort: FileSort | undefined, around: LookupContext): string | undefined =>
  around.files.seekIn(foldersToSearch(sort, around), expanded(name, around))

/** kubernetes.core's lookups resolve a relative path from the current folder first, then from the search path. */
export function localPath(name: string, around: LookupContext): string {
  const folders = [process.cwd(), ...foldersFor(around.searchPath(), 'files')]
  return around.files.seekIn(folders, expandPath(name, around.env)) ?? name
}

/** The regular files that match a shell pattern, sorted. A relative pattern gives paths that begin with `folder`. */
export const globFiles = (files: Files, pattern: string, folder: string): string[] =>
  expandWildcards(files, pattern, folder).filter(file => files.peek(file)?.isFile())
