import type { Git } from './git.js'

/** What `version` means at the source. With neither a branch nor a tag, it is taken for a commit. */
export interface Version {
  branch?: string
  tag?: string
  /** Where the source has that branch or tag now. */
  commit?: string
}

/** For HEAD, an existing checkout keeps to its branch, and a new one takes the source's. */
export async function findVersion(
  git: Git,
  { isCloned }: { isCloned: boolean },
  version = git.args.version,
): Promise<Version> {
  const isHead = version === 'HEAD'
  const name = (isHead && isCloned ? await currentBranch(git) : undefined) ?? version
  const patterns = ['HEAD', `refs/heads/${name}`, `refs/tags/${name}`, `refs/tags/${name}^{}`]
  const lines = await git.read(`read ${git.source.url}`, ['ls-remote', '--symref', '--', git.source.url, ...patterns])
  const refs = lines.map(line => line.split('\t'))
  const at = (ref: string): string | undefined => refs.findLast(([, each]) => each === ref)?.[0]
  if (name === 'HEAD') return { branch: /^ref: refs\/heads\/(.*)\tHEAD$/.exec(lines[0] ?? '')?.[1], commit: at('HEAD') }
  const commit = at(`refs/heads/${name}`)
  if (commit || isHead) return { branch: name, commit }
  const tagged = at(`refs/tags/${name}^{}`) ?? at(`refs/tags/${name}`)
  return tagged ? { tag: name, commit: tagged } : {}
}

/** With a detached HEAD, it is the branch that the remote's HEAD was on. */
async function currentBranch(git: Git): Promise<string | undefined> {
  const tracked = `refs/remotes/${git.args.remote}/`
  const own = await git.find('symbolic-ref', '--quiet', 'HEAD')
  return (
    own?.slice('refs/heads/'.length) ??
    (await git.find('symbolic-ref', '--quiet', `${tracked}HEAD`))?.slice(tracked.length)
  )
}

/** The version's name in a repository that has fetched it. In full, so that a tag cannot pass for a branch. */
export function revisionOf({ args }: Git, { branch, tag, commit }: Version): string {
  if (branch) return args.bare ? `refs/heads/${branch}` : `refs/remotes/${args.remote}/${branch}`
  return tag ? `refs/tags/${tag}` : (commit ?? args.version)
}

/** What follows `git fetch`. */
export async function fetchWords(git: Git, version: Version, from: string): Promise<string[]> {
  const { depth, bare, refspec, remote, force } = git.args
  const { branch, tag, commit } = version
  const own =
    commit && (branch ?? tag) ? [`+refs/${branch ? `heads/${branch}` : `tags/${tag}`}:${revisionOf(git, version)}`] : []
  const extra = refspec ? [refspec] : []
  const options = ['--no-recurse-submodules', ...(force ? ['--force'] : [])]
  if (depth && own.length + extra.length > 0) return [...options, `--depth=${depth}`, '--', from, ...extra, ...own]
  if (bare) return [...options, '--', from, ...extra, '+refs/heads/*:refs/heads/*', '+refs/tags/*:refs/tags/*']
  const configured = (await git.find('config', '--get-all', `remote.${remote}.fetch`))?.split('\n')
  const usual = configured ?? [`+refs/heads/*:refs/remotes/${remote}/*`]
  return [...options, '--tags', '--', from, ...extra, ...usual, ...(branch ? own : [])]
}
