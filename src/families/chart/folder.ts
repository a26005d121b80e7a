import path from 'node:path'
import sortBy from 'lodash/sortBy.js'
import type { Files } from '../../machine/files/files.js'
import { walkTree } from '../../machine/files/tree.js'
import { InputError } from '../../values/input-error.js'
import { isPartial } from './sorting.js'

const NOTES = /^NOTES\.txt(\.j2)?$/i

/** The files under a folder, by their paths inside it. */
export const filesUnder = (files: Files, folder: string): string[] =>
  walkTree(files, folder, true).flatMap(({ relative, stats }) => (stats.isFile() ? [relative] : []))

export const isVisible = (name: string): boolean => !/(^|\/)\./.test(name) && !isPartial(name)

/** A source's files, and the links in it that lead to nothing. */
export function entriesOf(files: Files, folder: string): { files: string[]; links: string[] } {
  const entries = walkTree(files, folder, true).filter(({ relative }) => !/(^|\/)\.git\//.test(relative))
  const dangles = (name: string): boolean => !files.stat(path.join(folder, name))
  return {
    files: entries.flatMap(({ relative, stats }) => (stats.isFile() ? [relative] : [])),
    links: entries.flatMap(({ relative, stats }) => (stats.isSymbolicLink() && dangles(relative) ? [relative] : [])),
  }
}

/** Whatever its name, such a link may have led to a folder of manifests. */
function refuseDangling(files: Files, folder: string, [link]: string[]): void {
  if (link === undefined) return
  const file = path.join(folder, link)
  throw new InputError(
    `${file} is a link to ${files.linkTarget(file)}, which does not exist. Restore that, or remove the link.`,
  )
}

/** What `src` holds: one file of any name, or a folder's files with matching names, however deep, and its notes. */
export function listSource(
  files: Files,
  src: string,
  pattern: RegExp,
): { folder: string; names: string[]; notes?: string } {
  const found = files.find(src)
  if (!files.isFolder(found)) return { folder: path.dirname(found), names: [path.basename(found)] }
  const entries = entriesOf(files, found)
  refuseDangling(files, found, entries.links.filter(isVisible))
  const all = sortBy(entries.files, name => name.replaceAll('/', '\0'))
  const visible = all.filter(isVisible)
  const names = visible.filter(name => pattern.test(name) && !NOTES.test(name))
  return { folder: found, names, notes: visible.find(name => NOTES.test(name)) }
}
