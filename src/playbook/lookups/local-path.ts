import { expandPath } from '../../machine/files/expand-path.js'
import { foldersFor, type LookupContext } from './define.js'

/** kubernetes.core's lookups start a relative path where the command was run. Failing that, it is sought as a task's file is. */
export function localPath(name: string, around: LookupContext): string {
  const folders = [process.cwd(), ...foldersFor(around.searchPath(), 'files')]
  return around.files.seekIn(folders, expandPath(name, around.env)) ?? name
}
