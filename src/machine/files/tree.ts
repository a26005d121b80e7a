import type { Stats } from 'node:fs'
import path from 'node:path'
import type { Files } from './files.js'

export interface TreeEntry {
  /** The path from the top of the walk. */
  relative: string
  stats: Stats
}

/** Joins as Python does, keeping `./` and `..`, because results repeat a path as the task wrote it. */
export const joinPath = (folder: string, name: string): string =>
  folder === '' || folder.endsWith('/') ? folder + name : `${folder}/${name}`

export const isSameFile = (a: Stats, b: Stats): boolean => a.dev === b.dev && a.ino === b.ino

/** Both must be real paths. */
export const isOutside = (top: string, file: string): boolean => path.relative(top, file).split('/')[0] === '..'

export function makeFolders(files: Files, folder: string): void {
  if (files.stat(folder)?.isDirectory()) return
  makeFolders(files, path.dirname(folder))
  files.makeDirectory(folder)
}

/** All that is under a folder, parents first. A link that dangles or leads back up is never followed. */
export function walkTree(files: Files, top: string, follow: boolean): TreeEntry[] {
  const walk = (folder: string, ancestors: Stats[]): TreeEntry[] =>
    files.list(joinPath(top, folder)).flatMap(name => {
      const relative = joinPath(folder, name)
      const target = follow ? files.stat(joinPath(top, relative)) : undefined
      const isFollowed = target && !ancestors.some(ancestor => isSameFile(ancestor, target))
      const stats = isFollowed ? target : files.stat(joinPath(top, relative), { follow: false })
      if (!stats) return []
      return [{ relative, stats }, ...(stats.isDirectory() ? walk(relative, [...ancestors, stats]) : [])]
    })
  const stats = files.stat(top)
  return stats ? walk('', [stats]) : []
}
