import path from 'node:path'
import type { Git } from './git.js'
import { ownCommitsError, refsWithOwnCommits } from './local-changes.js'

const hasSubmodules = ({ ctx, args, folder }: Git): boolean =>
  args.recursive && !args.bare && ctx.files.stat(path.join(folder, '.gitmodules')) !== undefined

/** A line for each: a mark, which is a space if it is on its recorded commit; its commit; its path. */
const statusOf = async (git: Git): Promise<string[]> =>
  (await git.read('read the state of the submodules', ['submodule', 'status', '--recursive'])).map(line =>
    line.replace(/ \([^ ]*\)$/, ''),
  )

/** For check mode, which does not ask where the branches of tracked submodules are. */
export async function lacksSubmodules(git: Git): Promise<boolean> {
  const marks = git.args.track_submodules ? /^-/ : /^\S/
  return hasSubmodules(git) && (await statusOf(git)).some(line => marks.test(line))
}

/** True if any was added or moved. With `isReset`, local changes in them are discarded too. */
export async function updateSubmodules(git: Git, { isReset }: { isReset: boolean }): Promise<boolean> {
  if (!hasSubmodules(git)) return false
  const { track_submodules: isTracked, force, remote } = git.args
  const before = await statusOf(git)
  if (!isTracked && !isReset && before.every(line => line.startsWith(' '))) return false
  for (const line of force ? [] : before.filter(each => each.startsWith('+'))) {
    const folder = path.join(git.folder, line.slice(line.indexOf(' ') + 1))
    const refs = await refsWithOwnCommits(git.in(folder), {})
    if (refs.length) throw ownCommitsError(folder, refs)
  }

  const purpose = 'init/update submodules'
  // A relative URL would inherit the remote's login, and git would then pass it as an argument.
  const base = git.source.login ? ['-c', `remote.${remote}.url=${git.source.url}`] : []
  await git.write(purpose, [...base, 'submodule', 'init'])
  await git.write(purpose, [...base, 'submodule', 'sync'])
  const options = [...(isTracked ? ['--remote'] : []), ...(force ? ['--force'] : [])]
  await git.write(purpose, ['submodule', 'update', '--init', '--recursive', ...options])
  return String(before) !== String(await statusOf(git))
}
