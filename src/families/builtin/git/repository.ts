import { randomUUID } from 'node:crypto'
import path from 'node:path'
import { makeFolders } from '../../../machine/files/tree.js'
import { InputError } from '../../../values/input-error.js'
import type { JsonObject } from '../../../values/json.js'
import type { Git } from './git.js'
import { isSameUrl } from './source.js'
import type { Version } from './version.js'

/** The folder with the repository's own files, if there is a repository. A `.git` file may point to it. */
export function gitDirOf({ ctx: { files }, args, folder }: Git): string | undefined {
  let gitDir = args.bare ? folder : path.join(folder, '.git')
  if (files.stat(gitDir)?.isFile()) {
    const target = /^gitdir: (.*\S)/.exec(files.read(gitDir).toString())?.[1]
    if (!target || !files.peek(path.resolve(folder, target))?.isDirectory())
      throw new InputError(`${gitDir} does not point to a repository. Mend it, or remove the checkout.`)
    gitDir = path.resolve(folder, target)
  }
  return files.stat(path.join(gitDir, 'config')) && gitDir
}

/** `git` is for the checkout, and `outside` for a folder that exists already. */
export async function clone(git: Git, outside: Git, { branch, tag }: Version): Promise<void> {
  const { ctx, args, source, folder } = git
  const { version, refspec, remote, reference, separate_git_dir: gitDir } = args
  const named = version === 'HEAD' ? undefined : (branch ?? tag)
  const depth = version === 'HEAD' || named || refspec ? args.depth : undefined
  if (args.depth && !depth)
    ctx.warn('depth is ignored: it needs a version that is a branch or a tag, or else a refspec.')
  const options = [
    args.bare ? '--bare' : `--origin=${remote}`,
    depth && `--depth=${depth}`,
    args.single_branch && '--single-branch',
    named && (depth || args.single_branch) && `--branch=${named}`,
    reference && `--reference=${path.resolve(path.dirname(folder), reference)}`,
    gitDir && `--separate-git-dir=${ctx.files.resolve(gitDir)}`,
  ].filter((option): option is string => Boolean(option))
  await outside.write(`clone ${source.url}`, ['clone', ...options, '--', source.url, folder])
  if (args.bare && remote !== 'origin') await git.write('add the remote', ['remote', 'add', '--', remote, source.url])
  if (source.login) await setRemoteUrl(git)
}

export async function isRemoteUrlStale(git: Git): Promise<boolean> {
  const { remote } = git.args
  const urls = await git.find('config', '--get-all', `remote.${remote}.url`)
  if (urls === undefined)
    throw new InputError(`${git.folder} has no remote named '${remote}'. Add it, or give its name in 'remote'.`)
  return !isSameUrl(git.ctx.files, urls.split('\n')[0] ?? '', git.source.stored)
}

export async function setRemoteUrl(git: Git): Promise<void> {
  const { ctx, args, source } = git
  // git takes a value only as an argument, so a URL with a login goes into the file in place of a stand-in.
  const value = source.login ? randomUUID() : source.url
  await git.write(`set the URL of ${args.remote}`, ['remote', 'set-url', '--', args.remote, value])
  if (!source.login) return
  const file = ctx.files.realPath(path.join(gitDirOf(git) ?? git.folder, 'config'))
  const written = /[\s"\\;#]/.test(source.stored) ? JSON.stringify(source.stored) : source.stored
  const [head, tail] = ctx.files.read(file).toString('latin1').split(value)
  await ctx.files.replace(
    file,
    Buffer.concat([Buffer.from(head ?? '', 'latin1'), Buffer.from(written), Buffer.from(tail ?? '', 'latin1')]),
  )
}

/** Moves the repository to `separate_git_dir`. Gives the keys of the result, if it lay elsewhere. */
export async function relocate(git: Git, gitDir: string): Promise<JsonObject | undefined> {
  const { files } = git.ctx
  if (!git.args.separate_git_dir) return undefined
  const wanted = files.realPath(git.args.separate_git_dir)
  if (wanted === files.realPath(gitDir)) return undefined
  if (files.stat(wanted)) throw new InputError(`separate_git_dir ${wanted} already exists. Remove it, or name another.`)
  if (!git.ctx.checkMode) {
    makeFolders(files, path.dirname(wanted))
    await git.write('move the repository', ['init', '--quiet', '--template=', `--separate-git-dir=${wanted}`])
  }
  return { git_dir_before: gitDir, git_dir_now: wanted }
}
