import { InputError } from '../../../values/input-error.js'
import type { Git } from './git.js'
import type { Version } from './version.js'

/** In `git status --porcelain=v2`: a submodule that is clean, but on another commit than the recorded one. */
const MOVED_SUBMODULE = /^1 \.M SC\./

/** Whether a tracked file differs from HEAD. A submodule that the task itself leaves elsewhere does not count. */
export async function isModified(git: Git): Promise<boolean> {
  const { recursive, track_submodules } = git.args
  const entries = await git.read('read the state of the checkout', ['status', '--porcelain=v2', '--untracked-files=no'])
  return entries.some(
    entry => !entry.startsWith('#') && ((recursive && !track_submodules) || !MOVED_SUBMODULE.test(entry)),
  )
}

/** The last entry in the reflog of a ref that stands where a remote put it. Such a ref may follow a forced push. */
const SET_FROM_REMOTE =
  /^(clone:|checkout:|fetch\b|pull\b.*: Fast-forward|branch: (Created from|Reset to) refs\/remotes\/)/

/**
 * The refs that the checkout would move away from commits that were made here, and that no remote is known to have.
 * `fetched` is the commit that it would move to, if that is here already.
 */
export async function refsWithOwnCommits(git: Git, { branch }: Version, fetched?: string): Promise<string[]> {
  const isDetached = (await git.find('symbolic-ref', '--quiet', 'HEAD')) === undefined
  const found: string[] = []
  for (const ref of [...(branch ? [`refs/heads/${branch}`] : []), ...(isDetached ? ['HEAD'] : [])]) {
    const keepers = ['--remotes', ...(fetched ? [fetched] : []), ...(ref === 'HEAD' ? ['--branches', '--tags'] : [])]
    if (!(await git.find('rev-list', '--max-count=1', ref, '--not', ...keepers, '--'))) continue
    const last = (await git.find('log', '--walk-reflogs', '--max-count=1', '--format=%gs', ref, '--')) ?? ''
    const { remote } = git.args
    // The other two are what Ansible leaves.
    const isRemote = [`reset: moving to ${remote}/`, `branch: Created from ${remote}/`].some(each =>
      last.startsWith(each),
    )
    if (!isRemote && !SET_FROM_REMOTE.test(last)) found.push(ref)
  }
  return found
}

export const ownCommitsError = (folder: string, [ref = '']: string[]): InputError =>
  new InputError(
    `Local commits exist in the destination: ${folder}, on ${ref.replace('refs/heads/', '')} (force=no). Push them, or set force to discard them.`,
  )
