import path from 'node:path'
import type { Files } from '../../../machine/files/files.js'
import { withScratchFolder } from '../../../machine/files/scratch.js'
import { isOutside, makeFolders } from '../../../machine/files/tree.js'
import type { ModuleContext } from '../../../module/define.js'
import { InputError } from '../../../values/input-error.js'
import { hasContentOf } from '../../builtin/files/facts.js'
import type { Container } from './exec.js'
import { nameToNestUnder } from './nesting.js'
import { download, type Download } from './remote-download.js'

/** Gives the local files that it wrote. None is written until the whole download is here and has a place. */
export function copyFromPod(
  ctx: ModuleContext,
  container: Container,
  remote: string,
  local: string,
): Promise<string[]> {
  const { files } = ctx
  return withScratchFolder(async scratch => {
    const fetched = await download(container, remote, scratch)
    if (!fetched) throw new InputError(`${remote} does not exist in remote pod filesystem`)
    if (!fetched.isFolder && fetched.files.length === 0)
      throw new InputError(`${remote} is a device or a pipe. Name a file or a folder.`)
    if (fetched.skipped.length) ctx.warn(`Not copied, as they are not regular files: ${fetched.skipped.join(', ')}.`)
    if (fetched.files.length === 0) ctx.warn(`No file found from directory '${remote}' into remote Pod.`)

    const top = await destinationOf(files, fetched, remote, local)
    const differing: { file: string; target: string }[] = []
    for (const { name, file } of fetched.files) {
      const target = placeFor(files, top, name)
      if (!(await hasContentOf(files, target, file))) differing.push({ file, target })
    }
    for (const { file, target } of differing) {
      ctx.signal.throwIfAborted()
      if (fetched.isFolder) makeFolders(files, path.dirname(target))
      await files.replace(target, { file })
    }
    return differing.map(({ target }) => target)
  })
}

/** The real path that the remote file or folder is to have. */
async function destinationOf(files: Files, fetched: Download, remote: string, local: string): Promise<string> {
  const direct = files.realPath(local)
  if (!files.stat(local)?.isDirectory()) {
    if (!fetched.isFolder && local.endsWith('/')) throw new InputError(`${local} is not a folder. Create it first.`)
    return direct
  }
  const nested = path.join(direct, nameToNestUnder(remote))
  const isCopy = async (): Promise<boolean> => {
    for (const { name, file } of fetched.files)
      if (!(await hasContentOf(files, path.join(direct, name), file))) return false
    return true
  }
  return fetched.isFolder && !files.stat(nested) && (await isCopy()) ? direct : files.realPath(nested)
}

/** A link that is already in the destination is followed only as far as it stays inside. */
function placeFor(files: Files, top: string, name: string): string {
  const wanted = path.join(top, name)
  const target = files.realPath(wanted)
  if (isOutside(top, target))
    throw new InputError(`${wanted} leads out of ${top} through a link. Remove the link, or copy to another place.`)
  const old = files.stat(target)
  if (old && !old.isFile()) throw new InputError(`${target} is not a file, but the Pod has one there.`)
  let parent = path.dirname(target)
  while (!files.stat(parent)) parent = path.dirname(parent)
  if (!files.stat(parent)?.isDirectory()) throw new InputError(`${parent} is not a folder, but the Pod has one there.`)
  return target
}
