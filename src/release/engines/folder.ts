import path from 'node:path'
import sortBy from 'lodash/sortBy.js'
import union from 'lodash/union.js'
import { walkTree } from '../../module/file-tree.js'
import type { Files } from '../../module/files.js'
import { isPartial } from '../sorting.js'

const NOTES = /^NOTES\.txt(\.j2)?$/i

/** The files under a folder, by their paths inside it. */
export const filesUnder = (files: Files, folder: string): string[] =>
  walkTree(files, folder, true).flatMap(({ relative, stats }) => (stats.isFile() ? [relative] : []))

/** What `src` holds: one file of any name, or a folder's files with fitting names, however deep, and its notes. */
export function listSource(
  files: Files,
  src: string,
  fitting: RegExp,
): { folder: string; names: string[]; notes?: string } {
  const found = files.findAhead(src)
  if (!files.isFolder(found)) return { folder: path.dirname(found), names: [path.basename(found)] }
  const all = sortBy(union(filesUnder(files, found), files.foreseenIn(found)), name => name.replaceAll('/', '\0'))
  const visible = all.filter(name => !/(^|\/)\./.test(name) && !isPartial(name))
  const names = visible.filter(name => fitting.test(name) && !NOTES.test(name))
  return { folder: found, names, notes: visible.find(name => NOTES.test(name)) }
}
