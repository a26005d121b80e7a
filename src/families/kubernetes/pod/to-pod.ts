import fs from 'node:fs'
import path from 'node:path'
import { checksumOf } from '../../../machine/files/checksum.js'
import { joinPath, walkTree } from '../../../machine/files/tree.js'
import type { ModuleContext } from '../../../module/define.js'
import { ModuleFailure } from '../../../module/failure.js'
import { InputError } from '../../../values/input-error.js'
import { execIn, type Container } from './exec.js'
import { nameToNestUnder } from './nesting.js'
import { pack, type Entry } from './pack.js'
import { statRemote, type RemoteFile, type RemoteState } from './remote-stat.js'

/** An entry whose path is still relative to the source, and '' for the source itself. */
type Member = Entry & { checksum?: string }

/** As given if it is there, or else from among the files that come with the playbook. */
export function findSource({ files }: ModuleContext, local: string): string {
  if (files.stat(local)) return local
  try {
    if (local) return files.find(local) + (nameToNestUnder(local) ? '' : '/')
  } catch (error) {
    if (!(error instanceof InputError)) throw error
  }
  throw new InputError(`${local} does not exist in local filesystem`)
}

/** Sends what differs of a local path or of some content. Gives the paths in the container that it altered. */
export async function copyToPod(
  ctx: ModuleContext,
  container: Container,
  source: string | Buffer,
  remote: string,
  preserve: boolean,
): Promise<string[]> {
  const isContent = Buffer.isBuffer(source)
  const members = isContent ? [await contentMember(source)] : await readTree(ctx, source)
  const { before, placed } = await place(container, members, isContent ? undefined : source, remote)
  const compared = { modes: preserve && !isContent, owners: preserve && !isContent && before.uid === 0 }
  const differing = placed.filter(member => {
    const old = before.files.get(member.path)
    if (old && isFolder(old) && !isFolder(member) && !old.link)
      throw new InputError(`${member.path} is a folder in the Pod, but the source has a file there.`)
    if (old && !isFolder(old) && isFolder(member))
      throw new InputError(`${member.path} is not a folder in the Pod, but the source has one there.`)
    if (!old || !hasContent(old, member)) return true
    if (old.link) return false
    return (compared.modes && old.mode !== member.mode) || (compared.owners && !hasOwner(old, member))
  })
  const paths = differing.map(member => member.path)
  if (ctx.checkMode || paths.length === 0) return paths

  const entries = differing.map(member => ({
    ...member,
    ...(isContent ? ownershipForContent(before, member.path) : {}),
    path: path.resolve(before.cwd, member.path),
  }))
  const flags = preserve || isContent ? ['-p'] : ['--no-same-permissions', '--no-same-owner']
  const { rc, stderr } = await execIn(container, ['tar', ...flags, '-xmf', '-', '-C', '/'], { input: pack(entries) })

  // tar's status is not the whole story: it may be refused an owner and still write the file, or the reverse.
  const after = (await statRemote(container, paths)).files
  const altered = paths.filter(each => JSON.stringify(before.files.get(each)) !== JSON.stringify(after.get(each)))
  const missing = differing.find(member => !hasContent(after.get(member.path), member))
  if (missing) {
    const reason = stderr.trim() || `${missing.path} is not what was sent`
    const message = `Failed to copy local file/directory into Pod due to: ${reason}`
    throw new ModuleFailure(message, { changed: altered.length > 0 })
  }
  if (rc !== 0 || altered.length < paths.length)
    ctx.warn(`The container refused a mode or an owner. Set no_preserve: true. ${stderr}`.trim())
  return altered
}

/** Gives each member its path in the container, and says what is there now. */
async function place(
  container: Container,
  members: Member[],
  source: string | undefined,
  remote: string,
): Promise<{ before: RemoteState; placed: Member[] }> {
  // With ./ in front, no program takes the name for an option.
  const direct = path.isAbsolute(remote) ? path.resolve(remote) : `./${path.join(remote, '.')}`.replace(/\/$/, '')
  const name = nameToNestUnder(source ?? '')
  const under = (top: string): Member[] =>
    members.map(member => ({ ...member, path: member.path ? joinPath(top, member.path) : top }))
  const [atDirect, nested] = [under(direct), name ? under(joinPath(direct, name)) : []]
  const paths = [...atDirect, ...nested].map(member => member.path)
  const before = await statRemote(container, paths)

  const existing = before.files.get(direct)
  if (!existing || !isFolder(existing)) return { before, placed: atDirect }
  if (source === undefined)
    throw new InputError('When content is specified, remote path should not be an existing directory')
  // The folder was there already, and keeps its own mode and owner.
  const content = atDirect.slice(1)
  const isCopy = content.length > 0 && content.every(member => hasContent(before.files.get(member.path), member))
  return { before, placed: !name || (isCopy && !before.files.has(joinPath(direct, name))) ? content : nested }
}

async function contentMember(content: Buffer): Promise<Member> {
  const checksum = await checksumOf(content, 'sha256')
  return { path: '', mode: fs.constants.S_IFREG, uid: 0, gid: 0, content, checksum }
}

/** Text has no mode or owner to bring along. It may be a secret, so a new file is private to the container's user. */
function ownershipForContent(state: RemoteState, file: string): Pick<Entry, 'mode' | 'uid' | 'gid'> {
  const old = state.files.get(file)
  const { mode, uid, gid } = old && !old.link ? old : { ...state, mode: 0o600 }
  return { mode, uid, gid }
}

/** The source itself is followed if it is a link. Links below it are copied as links. */
async function readTree({ files }: ModuleContext, source: string): Promise<Member[]> {
  const members: Member[] = []
  const top = files.stat(source)
  const below = top?.isDirectory() ? walkTree(files, source, false) : []
  for (const { relative, stats } of [{ relative: '', stats: top }, ...below]) {
    const name = relative ? joinPath(source, relative) : source
    if (!stats?.isFile() && !stats?.isDirectory() && !stats?.isSymbolicLink())
      throw new InputError(`${name} is a device, a socket or a pipe, and cannot be copied.`)
    if (stats.isFile() && !files.allows(name, fs.constants.R_OK)) throw new InputError(`${name} not readable`)
    const file = stats.isFile() ? files.stored(name) : ''
    members.push({
      path: relative,
      mode: stats.mode,
      uid: stats.uid,
      gid: stats.gid,
      ...(stats.isSymbolicLink() ? { link: files.linkTarget(name) } : {}),
      ...(stats.isFile() ? { content: { file }, checksum: await checksumOf({ file }, 'sha256') } : {}),
    })
  }
  return members
}

const isFolder = ({ mode }: { mode: number }): boolean => (mode & fs.constants.S_IFMT) === fs.constants.S_IFDIR
const hasOwner = (file: RemoteFile, { uid, gid }: Member): boolean => file.uid === uid && file.gid === gid

function hasContent(file: RemoteFile | undefined, member: Member): boolean {
  if (!file) return false
  if (isFolder(member)) return isFolder(file)
  return member.link ? file.link === member.link : file.checksum === member.checksum
}
