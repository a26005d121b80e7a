import fs from 'node:fs'
import path from 'node:path'

/** `mkdir -p`, for a path that the user chose. Says whether it made the folder. */
export function makeFolders(folder: string, mode?: number): boolean {
  const parent = path.dirname(folder)
  if (parent !== folder && !fs.existsSync(parent)) makeFolders(parent, mode)
  // Node's `recursive` never returns where a parent exists and mkdir still says ENOENT, as under /proc.
  try {
    fs.mkdirSync(folder, { mode })
    return true
  } catch (error) {
    if (fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return false
    throw error
  }
}
