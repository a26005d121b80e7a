import type { ModuleResult } from '../../../module/define.js'
import { ModuleFailure } from '../../../module/failure.js'
import { writeArchive } from './archive.js'
import { approvedCommit, checkOut, diffBetween } from './checkout.js'
import type { Git } from './git.js'
import { isModified, ownCommitsError, refsWithOwnCommits } from './local-changes.js'
import { expectedCommit, forecastCheckout, previewFetch } from './preview.js'
import { clone, isRemoteUrlStale, relocate, setRemoteUrl } from './repository.js'
import { lacksSubmodules, updateSubmodules } from './submodules.js'
import { fetchWords, findVersion, revisionOf, type Version } from './version.js'

const FETCHING = 'download remote objects and refs'

const asDiff = (prepared: string | undefined): ModuleResult => (prepared ? { diff: { prepared } } : {})

/** For a `dest` that holds no repository. */
export async function createCheckout(git: Git): Promise<ModuleResult> {
  const { ctx, args } = git
  const outside = git.in(ctx.files.resolve('.'))
  const version = await findVersion(outside, { isCloned: false })
  let after: string | undefined
  let hasSubmodules = false
  if (ctx.checkMode || !args.clone) {
    after = expectedCommit(git, version)
    if (args.clone) forecastCheckout(git)
  } else {
    await clone(git, outside, version)
    if (args.refspec) await git.write(FETCHING, ['fetch', ...(await fetchWords(git, version, args.remote))])
    after = await switchTo(git, version)
    hasSubmodules = await updateSubmodules(git, { isReset: false })
    await writeArchive(git, revisionOf(git, version))
  }
  const diff = asDiff(after && (await diffBetween(git, undefined, after)))
  return { changed: true, before: null, after, submodules_changed: hasSubmodules || undefined, ...diff }
}

/** Gives the commit of HEAD. */
async function switchTo(git: Git, version: Version): Promise<string | undefined> {
  if (!git.args.bare) await checkOut(git, version, await approvedCommit(git, version))
  else if (git.args.verify_commit) await approvedCommit(git, version)
  return git.commitOf('HEAD')
}

/** For a `dest` that holds a repository, whose own files are in `gitDir`. */
export async function updateCheckout(git: Git, gitDir: string): Promise<ModuleResult> {
  const { ctx, args, folder } = git
  const before = await git.commitOf('HEAD')
  const hasChanges = args.update && !args.bare && (await isModified(git))
  const msg = `Local modifications exist in the destination: ${folder}`
  if (hasChanges && !args.force)
    throw new ModuleFailure(`${msg} (force=no). Commit and push them, or set force to discard them.`, {
      before: before ?? null,
    })
  const moved = await relocate(git, gitDir)
  if (!args.update) {
    const isArchived = await writeArchive(git, args.version)
    return { changed: isArchived || moved !== undefined, before: before ?? null, after: before ?? null, ...moved }
  }

  const isUrlStale = await isRemoteUrlStale(git)
  const version = await findVersion(git, { isCloned: true })
  const step = { version, before, hasChanges, isUrlStale }
  const { after, hasSubmodules, diff } = await (ctx.checkMode ? predict(git, gitDir, step) : advance(git, step))
  const hasNewFiles = before !== after || hasChanges || hasSubmodules
  if (ctx.checkMode && hasNewFiles) forecastCheckout(git)
  const isArchived = !(ctx.checkMode && hasNewFiles) && (await writeArchive(git, args.bare ? args.version : 'HEAD'))
  return {
    changed: hasNewFiles || isUrlStale || isArchived || moved !== undefined,
    before: before ?? null,
    after: after ?? null,
    remote_url_changed: isUrlStale,
    submodules_changed: hasSubmodules || undefined,
    msg: hasChanges ? msg : undefined,
    ...moved,
    ...asDiff(diff),
  }
}

interface Step {
  version: Version
  before: string | undefined
  hasChanges: boolean
  isUrlStale: boolean
}

interface Outcome {
  after: string | undefined
  hasSubmodules: boolean
  diff: string | undefined
}

const isGuarded = ({ args }: Git): boolean => !args.force && !args.bare

async function advance(git: Git, { version, before, hasChanges, isUrlStale }: Step): Promise<Outcome> {
  // Before the fetch too: after a shallow one, git cannot tell that the remote has an older commit.
  const suspects = isGuarded(git) ? await refsWithOwnCommits(git, version) : []
  if (isUrlStale) await setRemoteUrl(git)
  await git.write(FETCHING, ['fetch', ...(await fetchWords(git, version, git.args.remote))])
  if (suspects.length) {
    const refs = await refsWithOwnCommits(git, version, await approvedCommit(git, version))
    if (refs.some(ref => suspects.includes(ref))) throw ownCommitsError(git.folder, suspects)
  }
  if (hasChanges) {
    // Nothing is discarded for a version that cannot be had.
    await approvedCommit(git, version)
    await git.write('discard the local changes', ['reset', '--quiet', '--hard'])
  }
  const after = await switchTo(git, version)
  const hasSubmodules = await updateSubmodules(git, { isReset: hasChanges })
  return { after, hasSubmodules, diff: git.ctx.diffMode && after ? await diffBetween(git, before, after) : undefined }
}

async function predict(git: Git, gitDir: string, step: Step): Promise<Outcome> {
  const { ctx, args } = git
  const { before } = step
  // A bare repository stays on its own branch, whatever the version.
  const version =
    args.bare && args.version !== 'HEAD' ? await findVersion(git, { isCloned: true }, 'HEAD') : step.version
  const hasSubmodules = await lacksSubmodules(git)
  const known = await git.commitOf(version.commit ?? revisionOf(git, version))
  const refs = isGuarded(git) ? await refsWithOwnCommits(git, version, known) : []
  if (known) {
    if (refs.length) throw ownCommitsError(git.folder, refs)
    return { after: known, hasSubmodules, diff: ctx.diffMode ? await diffBetween(git, before, known) : undefined }
  }
  if (version.commit && !ctx.diffMode && refs.length === 0)
    return { after: version.commit, hasSubmodules, diff: undefined }
  const tips = await Promise.all(refs.map(async ref => (await git.commitOf(ref)) ?? ref))
  const { after, diff, contains } = await previewFetch(git, gitDir, version, before, tips)
  if (tips.some(tip => !contains.has(tip))) throw ownCommitsError(git.folder, refs)
  return { after, hasSubmodules, diff }
}
