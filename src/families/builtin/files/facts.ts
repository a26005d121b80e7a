import fs from 'node:fs'
import { findAccount } from '../../../machine/accounts.js'
import { checksumOf } from '../../../machine/files/checksum.js'
import { type Files } from '../../../machine/files/files.js'
import { formatMode } from '../../../machine/files/mode.js'
import type { ModuleContext } from '../../../module/define.js'
import type { ArgumentSpec } from '../../../module/schema.js'
import type { JsonObject } from '../../../values/json.js'

export const CHECKSUM_ALGORITHM = {
  type: 'str',
  default: 'sha1',
  choices: ['md5', 'sha1', 'sha224', 'sha256', 'sha384', 'sha512'],
  aliases: ['checksum', 'checksum_algo'],
  description: 'How the checksum is made.',
} as const satisfies ArgumentSpec

const PERMISSION_KEYS = ['xoth', 'woth', 'roth', 'xgrp', 'wgrp', 'rgrp', 'xusr', 'wusr', 'rusr']

export type PathState = 'absent' | 'link' | 'directory' | 'hard' | 'file'

export function stateOf(files: Files, name: string): PathState {
  const stats = files.stat(name, { follow: false })
  if (!stats) return 'absent'
  if (stats.isSymbolicLink()) return 'link'
  if (stats.isDirectory()) return 'directory'
  return stats.nlink > 1 ? 'hard' : 'file'
}

/** False also for what is no regular file, or cannot be read. */
export async function hasContentOf(files: Files, name: string, source: string): Promise<boolean> {
  const stats = files.stat(name)
  if (!stats?.isFile() || stats.size !== fs.statSync(source).size || !files.allows(name, fs.constants.R_OK))
    return false
  return (await checksumOf({ file: files.stored(name) }, 'sha256')) === (await checksumOf({ file: source }, 'sha256'))
}

/** The keys that Ansible adds to any result that names an existing path. */
export async function describePath(ctx: ModuleContext, name: string): Promise<JsonObject> {
  const stats = ctx.files.stat(name) && ctx.files.stat(name, { follow: false })
  if (!stats) return {}
  const { uid, gid, size } = stats
  return {
    uid,
    gid,
    owner: (await findAccount(ctx, 'user', uid))?.name ?? String(uid),
    group: (await findAccount(ctx, 'group', gid))?.name ?? String(gid),
    mode: formatMode(stats.mode),
    state: stateOf(ctx.files, name),
    size,
  }
}

export const TIMES = ['atime', 'mtime', 'ctime']

/** What `stat` and `find` both say of a file. */
export async function describeStats(ctx: ModuleContext, stats: fs.Stats): Promise<JsonObject> {
  const { mode, uid, gid, size, dev, nlink } = stats
  return {
    mode: formatMode(mode).slice(-4),
    isdir: stats.isDirectory(),
    ischr: stats.isCharacterDevice(),
    isblk: stats.isBlockDevice(),
    isreg: stats.isFile(),
    isfifo: stats.isFIFO(),
    islnk: stats.isSymbolicLink(),
    issock: stats.isSocket(),
    uid,
    gid,
    size,
    inode: stats.ino,
    dev,
    nlink,
    atime: stats.atimeMs / 1000,
    mtime: stats.mtimeMs / 1000,
    ctime: stats.ctimeMs / 1000,
    ...Object.fromEntries(PERMISSION_KEYS.map((key, bit) => [key, Boolean(mode & (1 << bit))])),
    isuid: Boolean(mode & 0o4000),
    isgid: Boolean(mode & 0o2000),
    pw_name: (await findAccount(ctx, 'user', uid))?.name,
    gr_name: (await findAccount(ctx, 'group', gid))?.name,
  }
}
