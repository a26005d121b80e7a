import { expandPath } from '../../module/expand-path.js'
import { InputError } from '../../values/input-error.js'
import { foldersFor, type Surroundings } from './define.js'

export type FileSort = Parameters<typeof foldersFor>[1]

const expanded = (name: string, { env }: Surroundings): string => (/^[~/]/.test(name) ? expandPath(name, env) : name)

function foldersToSearch(sort: FileSort | undefined, { searchPath, cwd }: Surroundings): string[] {
  return sort ? foldersFor([...searchPath(), cwd], sort) : [...searchPath(), cwd]
}

/** The absolute path of a file that comes with the playbook. The error lists where it was looked for. */
export function findOnPath(name: string, sort: FileSort, around: Surroundings): string {
  if (!name) throw new InputError('The name of the file is empty.')
  return around.files.findIn(foldersToSearch(sort, around), expanded(name, around))
}

/** As `findOnPath`, where a missing file is no fault. */
export const seekOnPath = (name: string, sort: FileSort | undefined, around: Surroundings): string | undefined =>
  around.files.seekIn(foldersToSearch(sort, around), expanded(name, around))
