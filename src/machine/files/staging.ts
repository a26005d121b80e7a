import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { errorCode } from '../../values/input-error.js'
import { markTemporary } from '../cleanup-on-kill.js'
import { PERMISSION_BITS } from './mode.js'
import { copyExtendedAttributes } from './xattrs.js'

/** Bytes, or a file that is copied without being held in memory. */
export type Content = Buffer | { file: string }

export interface Ownership {
  mode: number
  uid: number
  gid: number
}

export interface Replacement extends Partial<Ownership> {
  /** Sees the finished temporary file, and may throw to leave the old one as it is. */
  approve?: (staged: string) => Promise<void>
  /** Write in place where a rename is impossible, as on a file that is mounted into a container. */
  unsafe?: boolean
}

export const newFileMode = (): number => 0o666 & ~process.umask()

/** A temporary name. It keeps the extension, by which some validators tell a file's format. */
export const beside = (file: string, elsewhere = false): string =>
  `${elsewhere ? os.tmpdir() : path.dirname(file)}/.trueup-${randomBytes(6).toString('hex')}${path.extname(file).slice(0, 32)}`

/** The file is private until it has its final owner and mode. */
export async function stage(
  staged: string,
  content: Content,
  old: { file: string; stats: fs.Stats } | undefined,
  wanted: Replacement,
): Promise<void> {
  // The old file's ACL comes with its mode, which may be wider than the one wanted. A private folder covers that moment.
  const folder = `${staged}.d`
  const file = path.join(folder, 'new')
  const removeFolder = markTemporary(folder)
  try {
    fs.mkdirSync(folder, { mode: 0o700 })
    const data = Buffer.isBuffer(content) ? content : fs.createReadStream(content.file)
    await fs.promises.writeFile(file, data, { flag: 'wx', mode: 0o600 })
    if (old) keepOwner(file, old.stats.uid, old.stats.gid)
    fs.chownSync(file, wanted.uid ?? -1, wanted.gid ?? -1)
    if (old) copyExtendedAttributes(old.file, file)
    fs.chmodSync(file, wanted.mode ?? old?.stats.mode ?? newFileMode())
    fs.renameSync(file, staged)
  } finally {
    removeFolder()
  }
}

/** As in `stage`, the owner and the mode come before any content. Only the owner may set a mode, even to what it is. */
export async function overwrite(file: string, staged: string, { uid, gid, mode }: Replacement): Promise<void> {
  const handle = await fs.promises.open(file, fs.constants.O_WRONLY | fs.constants.O_CREAT, mode)
  try {
    const old = await handle.stat()
    if ((uid ?? old.uid) !== old.uid || (gid ?? old.gid) !== old.gid) await handle.chown(uid ?? -1, gid ?? -1)
    if (mode !== undefined && mode !== ((await handle.stat()).mode & PERMISSION_BITS)) await handle.chmod(mode)
    await handle.truncate()
    await fs.promises.writeFile(handle, fs.createReadStream(staged))
  } finally {
    await handle.close()
  }
}

/** Only root may give a file away. Anyone else ends up owning it, as under Ansible. */
export function keepOwner(file: string, uid: number, gid: number): void {
  try {
    fs.chownSync(file, uid, gid)
  } catch (error) {
    if (errorCode(error) !== 'EPERM') throw error
  }
}
