import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { InputError, reasonOf } from '../../values/input-error.js'
import { markTemporary } from '../cleanup-on-kill.js'

/** With less than this to spare, a failed write is blamed on the disk. */
const FULL_BYTES = 64 * 1024

/** Where temporary folders go. Their paths are put into lists such as $KUBECONFIG and $PATH, which cannot hold a ':'. */
export function tempRoot(): string {
  const folder = path.resolve(os.tmpdir())
  return folder.includes(path.delimiter) ? '/tmp' : folder
}

export interface TempFolder {
  folder: string
  remove: () => void
}

/** A new private folder. It lasts until `remove` is called or this process ends. */
export function makeTempFolder(parent = tempRoot()): TempFolder {
  const folder = makeSubfolder(parent)
  return { folder, remove: markTemporary(folder) }
}

export function makeSubfolder(parent: string): string {
  try {
    return fs.mkdtempSync(path.join(parent, 'trueup-'))
  } catch (error) {
    throw new InputError(`Cannot make a temporary folder in ${parent}: ${reasonOf(error)}.${tempAdvice(parent)}`)
  }
}

/** No advice for a folder that the task named: TMPDIR does not affect it. */
export const tempAdvice = (parent: string): string =>
  [tempRoot(), '/tmp'].includes(parent) ? ' Set TMPDIR to a writable folder with free space.' : ''

export function isFull(folder: string): boolean {
  try {
    const { bavail, bsize, blocks, files, ffree } = fs.statfsSync(folder)
    // A file system with no fixed size gives its totals as 0.
    return (blocks > 0 && bavail * bsize < FULL_BYTES) || (files > 0 && ffree === 0)
  } catch {
    return false
  }
}
