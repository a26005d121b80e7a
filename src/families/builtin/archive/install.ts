import fs from 'node:fs'
import path from 'node:path'
import { formatMode, resolveMode } from '../../../machine/files/mode.js'
import { isOutside } from '../../../machine/files/tree.js'
import type { ModuleContext } from '../../../module/define.js'
import { InputError } from '../../../values/input-error.js'
import { setAttributes, writeFile, type FileAttributes } from '../files/attributes.js'
import { hasContentOf } from '../files/facts.js'

/** Something that was unpacked into the scratch folder. */
export interface Member {
  /** Its path inside the archive; '.' for the top. */
  name: string
  file: string
  stats: fs.Stats
  children: Member[]
}

interface Installation {
  ctx: ModuleContext
  /** The real path of dest. */
  top: string
  wanted: FileAttributes & { keep_newer: boolean }
  /** The folders that the archive lists. Others are only implied by a path, and have no mode of their own. */
  listed: Set<string>
}

/** Notes each member's mode, then opens it up: an archive may hold what its owner can neither read nor remove. */
export function readMembers(folder: string, name = '.'): Member {
  const file = path.join(folder, name)
  const stats = fs.lstatSync(file)
  if (stats.isDirectory() || stats.isFile()) fs.chmodSync(file, stats.mode | (stats.isFile() ? 0o400 : 0o700))
  const names = stats.isDirectory() ? fs.readdirSync(file).sort() : []
  return { name, file, stats, children: names.map(child => readMembers(folder, path.join(name, child))) }
}

/** Makes dest hold the members, touching only what differs. Gives the names of those that did. */
export async function install(
  ctx: ModuleContext,
  root: Member,
  names: string[],
  dest: string,
  wanted: Installation['wanted'],
): Promise<string[]> {
  const top = ctx.files.realPath(dest)
  const job = { ctx, top, wanted, listed: new Set(names.map(name => path.join(name, '.').replace(/\/$/, ''))) }
  // Every obstacle is found before anything is written.
  const targets = targetsOf(job, root, top)
  const changed: string[] = []
  for (const [member, target] of targets) {
    ctx.signal.throwIfAborted()
    if (await place(job, member, target)) changed.push(member.name)
  }
  // Folders get their modes last, since a read-only one could not be filled.
  for (const [member, target] of targets.reverse()) {
    if (!member.stats.isDirectory() || (member === root && !job.listed.has('.'))) continue
    const attributes = job.listed.has(member.name) ? attributesOf(job, member) : wanted
    if (await setAttributes(ctx, target, attributes)) changed.push(member.name)
  }
  return [...new Set(changed)]
}

/** Pairs each member with its real path, parents first. A link in dest is followed only to a folder inside dest. */
function targetsOf(job: Installation, member: Member, target: string): [Member, string][] {
  const { files } = job.ctx
  const { name, stats } = member
  const old = files.stat(target, { follow: false })
  if (!stats.isDirectory()) {
    if (!stats.isFile() && !stats.isSymbolicLink())
      throw new InputError(`Its member ${name} is a device or a pipe. Exclude it.`)
    if (old?.isDirectory()) throw new InputError(`${target} is a folder, but the archive has a file there.`)
    return [[member, target]]
  }
  if (old && !files.stat(target)?.isDirectory())
    throw new InputError(`${target} is not a folder, but the archive has one there.`)
  const real = old?.isSymbolicLink() ? files.realPath(target) : target
  if (isOutside(job.top, real)) throw new InputError(`${target} is a link that leads out of dest.`)
  return [
    [member, real],
    ...member.children.flatMap(child => targetsOf(job, child, path.join(real, path.basename(child.name)))),
  ]
}

async function place(job: Installation, member: Member, target: string): Promise<boolean> {
  const { ctx } = job
  const { files } = ctx
  const { file, stats } = member
  const old = files.stat(target, { follow: false })
  // Links in dest can lead two members to one place.
  if (old && old.isDirectory() !== stats.isDirectory())
    throw new InputError(`The archive puts both a folder and a file at ${target}.`)
  if (stats.isDirectory()) {
    if (!old) files.makeDirectory(target)
    return !old
  }
  if (old && job.wanted.keep_newer && old.mtimeMs > stats.mtimeMs) return false
  const attributes = attributesOf(job, member)
  if (stats.isSymbolicLink()) {
    const differs = files.linkTarget(target) !== fs.readlinkSync(file)
    if (differs) files.link('symbolic', fs.readlinkSync(file), target)
    return (await setAttributes(ctx, target, attributes)) || differs
  }
  if (old?.isFile() && (await hasContentOf(files, target, file))) return setAttributes(ctx, target, attributes)
  if (ctx.checkMode && !files.forecast) return true
  if (old && !old.isFile()) files.remove(target)
  await writeFile(ctx, target, { file }, attributes)
  files.setTimes(target, Date.now() / 1000, stats.mtimeMs / 1000)
  return true
}

/** What the task asks for, or else what the archive has. As with tar, only root restores owners. */
function attributesOf({ wanted }: Installation, { stats }: Member): FileAttributes {
  const isRoot = process.geteuid?.() === 0
  return {
    ...wanted,
    mode: formatMode(
      wanted.mode === undefined ? stats.mode : resolveMode(wanted.mode, stats.mode, stats.isDirectory()),
    ),
    owner: wanted.owner ?? (isRoot ? String(stats.uid) : undefined),
    group: wanted.group ?? (isRoot ? String(stats.gid) : undefined),
  }
}
