import { createHash } from 'node:crypto'
import path from 'node:path'
import { walkTree } from '../../../machine/files/tree.js'
import type { Finished } from '../../../machine/processes/processes.js'
import type { ModuleContext } from '../../../module/define.js'
import { textAt, type JsonObject } from '../../../values/json.js'
import { readManifests } from '../../../yaml/manifest.js'
import type { Helm, HelmOutput } from '../../chart/helm-cli.js'

export interface Plugin {
  folder: string
  name: string
  version: string
  description: string
}

/** `helm plugin list`, with a row for each plugin whose keys are the table's headings. */
export async function listPlugins(helm: Helm): Promise<{ output: HelmOutput; rows: Record<string, string>[] }> {
  const output = await helm.run(['plugin', 'list'], { readOnly: true })
  const [headings = [], ...lines] = output.stdout.split('\n').map(line => line.split('\t').map(cell => cell.trim()))
  const rows = lines.map(cells => Object.fromEntries(headings.map((key, at) => [key.toLowerCase(), cells[at] ?? ''])))
  // A description of several lines continues in rows that have no name.
  return { output, rows: rows.filter(row => row.name) }
}

/** Helm's list does not say where a plugin is. Helm 3 cuts its description short, and helm 4 leaves it out. */
export async function installedPlugins(helm: Helm, ctx: ModuleContext): Promise<Plugin[]> {
  const parents = (await helm.pathOf('HELM_PLUGINS')).split(path.delimiter).filter(parent => ctx.files.stat(parent))
  return parents.flatMap(parent => ctx.files.list(parent).flatMap(name => pluginIn(path.join(parent, name), ctx) ?? []))
}

export function pluginIn(folder: string, { files }: ModuleContext): Plugin | undefined {
  let metadata: JsonObject | undefined
  try {
    const file = files.resolve(path.join(folder, 'plugin.yaml'))
    metadata = readManifests(files.readSourceText(file), file)[0] as JsonObject | undefined
  } catch {
    // Helm reports a broken plugin itself.
    return undefined
  }
  const description = textAt(metadata, 'description') ?? textAt(metadata, 'config', 'shortHelp') ?? ''
  return { folder, name: textAt(metadata, 'name') ?? '', version: textAt(metadata, 'version') ?? '', description }
}

const git = ({ folder }: Plugin, ctx: ModuleContext, ...args: string[]): Promise<Finished> =>
  ctx.processes.run('git', args, { cwd: folder, readOnly: true, env: { GIT_TERMINAL_PROMPT: '0' } })

const isClone = ({ folder }: Plugin, { files }: ModuleContext): boolean => files.stat(`${folder}/.git`) !== undefined

/** It covers the plugin's commit and its files, with those that its hooks have built or fetched. */
export async function digestOf(plugin: Plugin, ctx: ModuleContext): Promise<string> {
  const hash = createHash('sha256')
  if (isClone(plugin, ctx)) hash.update((await git(plugin, ctx, 'rev-parse', 'HEAD')).stdout)
  for (const { relative, stats } of walkTree(ctx.files, plugin.folder, false)) {
    if (/^\.(git|hg|svn|bzr)(\/|$)/.test(relative)) continue
    const file = path.join(plugin.folder, relative)
    hash
      .update(`\0${relative}\0${stats.mode}\0`)
      .update(stats.isFile() ? ctx.files.read(file) : (ctx.files.linkTarget(file) ?? ''))
  }
  return hash.digest('hex')
}

/** Whether an update would bring new commits, found out without a fetch. Undefined where git cannot tell. */
export async function isBehind(plugin: Plugin, ctx: ModuleContext): Promise<boolean | undefined> {
  if (!isClone(plugin, ctx)) return undefined
  const branch = (await git(plugin, ctx, 'symbolic-ref', '--quiet', 'HEAD')).stdout.trim()
  // One that was installed at a version stays there.
  if (!branch) return false
  const format = '--format=%(upstream:remotename) %(upstream:remoteref)'
  const upstream = await git(plugin, ctx, 'for-each-ref', format, branch)
  const [remote, ref] = upstream.stdout.trim().split(' ')
  const [commit] = remote && ref ? (await git(plugin, ctx, 'ls-remote', '--', remote, ref)).stdout.split('\t') : []
  return commit ? (await git(plugin, ctx, 'merge-base', '--is-ancestor', commit, 'HEAD')).rc !== 0 : undefined
}
