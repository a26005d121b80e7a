import fs from 'node:fs'
import path from 'node:path'
import { withScratchFolder } from '../../../machine/files/scratch.js'
import { makeFolders } from '../../../machine/files/tree.js'
import { diffBetween, noSuchVersion } from './checkout.js'
import type { Git } from './git.js'
import { fetchWords, revisionOf, type Version } from './version.js'

/** What check mode says of a version that it has not fetched. */
export function expectedCommit(git: Git, version: Version): string {
  const { version: name, refspec, clone } = git.args
  const mayBeCommit = /^[\da-f]{4,}$|[~^/]|-g[\da-f]{4,}$/i.test(name) || refspec
  if (!version.commit && (name === 'HEAD' || (clone && !mayBeCommit))) throw noSuchVersion(git, version)
  return version.commit ?? name
}

export interface Preview {
  after: string
  diff?: string
  /** Whether `after` builds on a commit of the checkout. */
  contains: Set<string>
}

/** Learns what a fetch would bring, in a temporary repository that borrows the checkout's objects. */
export function previewFetch(
  git: Git,
  gitDir: string,
  version: Version,
  before: string | undefined,
  tips: string[],
): Promise<Preview> {
  return withScratchFolder(async folder => {
    const scratch = git.in(folder, { isScratch: true })
    const purpose = 'download remote objects and refs'
    await scratch.write(purpose, ['init', '--quiet', '--bare', '--template='])
    fs.mkdirSync(path.join(folder, 'objects/info'), { recursive: true })
    fs.writeFileSync(path.join(folder, 'objects/info/alternates'), `${path.join(gitDir, 'objects')}\n`)
    if (fs.existsSync(path.join(gitDir, 'shallow')))
      fs.copyFileSync(path.join(gitDir, 'shallow'), path.join(folder, 'shallow'))
    // The checkout's own settings may hold a login or a proxy.
    const settings = ['-c', `include.path=${path.join(gitDir, 'config')}`]
    await scratch.write(purpose, [...settings, 'fetch', '--quiet', ...(await fetchWords(git, version, git.source.url))])
    const after = await scratch.commitOf(revisionOf(git, version))
    if (!after) throw noSuchVersion(git, version)
    const contains = new Set<string>()
    for (const tip of tips)
      if ((await scratch.ask('merge-base', '--is-ancestor', tip, after)).rc === 0) contains.add(tip)
    return { after, contains, diff: git.ctx.diffMode ? await diffBetween(scratch, before, after) : undefined }
  })
}

/** Later tasks of a checked run cannot know what the checkout and its archive would hold. */
export function forecastCheckout({ ctx: { files }, args, folder }: Git): void {
  if (!files.forecast) return
  makeFolders(files, folder)
  files.doubt(folder, { inFolder: 'unknown' })
  if (args.archive) files.addToForecast(path.resolve(folder, args.archive), undefined)
}
