import path from 'node:path'
import { withScratchFolder } from '../../../machine/files/scratch.js'
import { newFileMode } from '../../../machine/files/staging.js'
import { InputError } from '../../../values/input-error.js'
import { writeFile } from '../files/attributes.js'
import { hasContentOf } from '../files/facts.js'
import type { Git } from './git.js'

const FORMATS: Record<string, string> = { '.zip': 'zip', '.tar': 'tar', '.gz': 'tar.gz', '.tgz': 'tgz' }

export function archiveFormat(archive: string): string {
  const format = FORMATS[path.extname(archive)]
  if (!format) throw new InputError(`The name of the archive ${archive} must end with .zip, .tar, .tar.gz or .tgz.`)
  return format
}

/** True if the archive was missing or different. */
export async function writeArchive(git: Git, revision: string): Promise<boolean> {
  const { ctx, args } = git
  if (!args.archive) return false
  // As in Ansible, a relative name starts from the checkout.
  const archive = path.resolve(git.folder, args.archive)
  const options = [`--format=${archiveFormat(archive)}`, `--prefix=${args.archive_prefix ?? ''}`]
  return withScratchFolder(async folder => {
    const file = path.join(folder, 'archive')
    await git.read(`archive ${args.version}`, ['archive', ...options, `--output=${file}`, revision])
    if (await hasContentOf(ctx.files, archive, file)) return false
    const mode = typeof args.umask === 'string' ? 0o666 & ~parseInt(args.umask.replace('o', ''), 8) : newFileMode()
    await writeFile(ctx, archive, { file }, ctx.files.stat(archive) ? {} : { mode })
    return true
  })
}
