import { InputError } from '../../../values/input-error.js'
import type { Git } from './git.js'
import { revisionOf, type Version } from './version.js'

export const noSuchVersion = ({ args, source }: Git, { branch }: Version): InputError =>
  new InputError(
    args.version === 'HEAD'
      ? `Failed to checkout HEAD: ${source.url} has no ${branch ? `branch ${branch}` : 'commit'}. Name a version.`
      : `Failed to checkout ${args.version}: ${source.url} has no such branch, tag or commit. One that no branch leads to needs a refspec.`,
  )

/** The commit of a version that has been fetched. With `verify_commit`, it is one that is properly signed. */
export async function approvedCommit(git: Git, version: Version): Promise<string> {
  const revision = revisionOf(git, version)
  const commit = await git.commitOf(revision)
  if (!commit) throw noSuchVersion(git, version)
  if (git.args.verify_commit) await verify(git, revision)
  return commit
}

async function verify(git: Git, revision: string): Promise<void> {
  const { version, gpg_allowlist: allowed } = git.args
  const isTag = (await git.find('cat-file', '-t', revision)) === 'tag'
  const words = [isTag ? 'verify-tag' : 'verify-commit', '--raw', revision]
  const { stderr } = git.check(`verify GPG signature of commit/tag "${version}"`, words, await git.ask(...words))
  // The line begins with the fingerprint of the key that signed, and ends with that of its primary key.
  const fields = /^\[GNUPG:\] VALIDSIG (.*)/m.exec(stderr)?.[1]?.trim().split(' ') ?? []
  const keys = [fields[0], fields[9]]
  if (allowed.length && !allowed.some(key => keys.includes(key.toUpperCase())))
    throw new InputError(
      `The gpg_allowlist does not include the key that signed ${version}: ${fields[0] ?? 'no GPG key'}.`,
    )
}

/** Without `force`, git itself refuses to overwrite a file that it does not track. */
export async function checkOut(git: Git, version: Version, commit: string): Promise<void> {
  const { branch, tag } = version
  const head = await git.find('symbolic-ref', '--quiet', 'HEAD')
  const isOnRef = branch ? head === `refs/heads/${branch}` : Boolean(tag) && head === undefined
  if (isOnRef && commit === (await git.commitOf('HEAD'))) return
  const target = [...(branch ? ['-B', branch] : []), revisionOf(git, version)]
  const care = git.args.force ? '--force' : '--no-overwrite-ignore'
  await git.write(`checkout ${branch ?? git.args.version}`, [
    'checkout',
    '--quiet',
    '--no-recurse-submodules',
    care,
    ...target,
    '--',
  ])
}

export async function diffBetween(git: Git, before: string | undefined, after: string): Promise<string | undefined> {
  if (!before) return `>> Newly checked out ${after}`
  if (before === after) return undefined
  const { rc, stdout, stderr } = await git.ask('diff', '--no-color', '--no-ext-diff', before, after, '--')
  if (rc !== 0) return `>> Cannot compare ${before} with ${after}: ${stderr.trim()}`
  return stdout || `>> The files of ${before} and ${after} are the same`
}
