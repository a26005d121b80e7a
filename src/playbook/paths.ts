import fs from 'node:fs'
import path from 'node:path'
import { expandHome } from '../machine/files/expand-path.js'
import { Files } from '../machine/files/files.js'
import { lineage, type Node, type Play } from './model.js'

/** Undefined for whatever cannot be examined, as with Python's `os.path` tests. */
export function statOf(file: string, { follow = true } = {}): fs.Stats | undefined {
  try {
    return (follow ? fs.statSync : fs.lstatSync)(file, { throwIfNoEntry: false })
  } catch {
    return undefined
  }
}

export const isFile = (file: string): boolean => statOf(file)?.isDirectory() === false
export const isFolder = (file: string): boolean => statOf(file)?.isDirectory() === true
export const isExecutable = (file: string): boolean => ((statOf(file)?.mode ?? 0) & 0o111) !== 0

export function isReadable(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.R_OK)
    return true
  } catch {
    return false
  }
}

/** Where tasks, roles and variables are read from: the disk, or the forecast of it. */
export type SourceFiles = Pick<Files, 'peek' | 'list' | 'read' | 'seekIn'>

export const DISK: SourceFiles = new Files({ cwd: '.' }, false)

/** The first file of that name in one of the folders. */
export const findIn = (folders: string[], name: string, files = DISK): string | undefined =>
  files.seekIn(folders, expandHome(name), stats => !stats.isDirectory())

/** The folder of the file that a node is written in, and those of the files that led to it. */
export const foldersOf = (node: Node): string[] =>
  lineage(node).flatMap(({ location }) => (location ? path.dirname(path.resolve(location.file)) : []))

/** Ansible's `ansible_search_path`: the role and those that led to it, the task's own folder, the playbook's. */
export const searchPathOf = (play: Play, node: Node): string[] => [...new Set([...ownFoldersOf(node), play.folder])]

/** The same without the playbook's. */
export function ownFoldersOf(node: Node): string[] {
  const roles = node.role ? [...node.role.parents, node.role].reverse() : []
  return [...roles.map(role => role.path), ...foldersOf(node).slice(0, 1)]
}

export const VARS_EXTENSIONS = ['.yml', '.yaml', '.json']

/** `base` with a usual extension or none; or, where it is a folder, every such file below it. */
export function filesNamed(base: string, files = DISK, extensions = VARS_EXTENSIONS): string[] {
  const endings = ['', ...extensions.map(each => (each.includes('.') ? each : `.${each}`))]
  const found = endings.map(ending => base + ending).find(file => files.peek(file))
  return found === undefined ? [] : filesAt(found, files, endings)
}

function filesAt(place: string, files: SourceFiles, endings: string[]): string[] {
  if (!files.peek(place)?.isDirectory()) return [place]
  return files
    .list(place)
    .filter(name => !/^\.|~$/.test(name) && endings.includes(path.extname(name)))
    .flatMap(name => filesAt(path.join(place, name), files, endings))
}

/** Every file below a folder whose name matches, sorted. */
export function filesBelow(folder: string, pattern: RegExp): string[] {
  const names = isFolder(folder) ? fs.readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort() : []
  return names.map(name => path.join(folder, name)).filter(file => pattern.test(file) && isFile(file))
}
