import path from 'node:path'
import type { Files } from '../../machine/files/files.js'
import { readFile } from '../../machine/files/text-file.js'
import { makeFolders, walkTree } from '../../machine/files/tree.js'
import type { ModuleContext } from '../../module/define.js'
import { InputError } from '../../values/input-error.js'
import { textAt } from '../../values/json.js'
import { readManifests } from '../../yaml/manifest.js'
import type { Helm } from '../chart/helm-cli.js'
import type { PullArguments } from './pull.js'

/** Whether the exact version that the task names is in its destination, so that no server need be asked. */
export async function isPulled(args: PullArguments, helm: Helm, ctx: ModuleContext): Promise<boolean> {
  const { chart_version: version, destination } = args
  if (!version || args.force) return false
  const name = path.basename(args.chart_ref).replace(/(\.tgz)?([?#].*)?$/, '')
  const wanted = `${name} ${version}`
  if (args.untar_chart) return chartIn(path.resolve(ctx.files.resolve(destination), name), ctx) === wanted
  const archive = path.resolve(ctx.files.resolve(destination), `${name}-${version}.tgz`)
  if (!ctx.files.stat(archive) || (args.provenance && !ctx.files.stat(`${archive}.prov`))) return false
  return identify((await helm.attempt(['show', 'chart', archive], { readOnly: true })).stdout) === wanted
}

/** Copies what helm pulled into `from` to the destination, and says whether that changed it. */
export async function placePulled(from: string, args: PullArguments, ctx: ModuleContext): Promise<boolean> {
  const { files } = ctx
  const to = files.resolve(args.destination)
  const pulled = filesIn(files, from)
  const chart = args.untar_chart ? pulled[0]?.split('/')[0] : undefined
  if (chart && !mayUnpack(path.join(from, chart), path.join(to, chart), args, ctx)) return false

  // First, since a file may be in the way of a folder.
  const unpacked = chart && args.force ? filesIn(files, path.join(to, chart)).map(name => `${chart}/${name}`) : []
  const stale = unpacked.filter(name => !pulled.includes(name))
  for (const name of stale) removeWithEmptyFolders(files, path.join(to, name))

  const differing = pulled.filter(name => !contentOf(path.join(to, name), ctx)?.equals(readFile(path.join(from, name))))
  // Chart.yaml comes last, so that an interrupted run does not leave what looks like this version.
  const last = `${chart}/Chart.yaml`
  for (const name of differing.toSorted((a, b) => Number(a === last) - Number(b === last))) {
    makeFolders(files, path.dirname(path.join(to, name)))
    await files.replace(path.join(to, name), readFile(path.join(from, name)))
  }
  return stale.length + differing.length > 0
}

/** An unpacked chart may have been edited, so the same version is left alone and another needs `force`. */
function mayUnpack(pulled: string, folder: string, args: PullArguments, ctx: ModuleContext): boolean {
  const { files } = ctx
  const present = chartIn(folder, ctx)
  if (!present) {
    const isInterrupted = (): boolean =>
      filesIn(files, folder).every(name =>
        contentOf(path.join(pulled, name), ctx)?.equals(files.read(path.join(folder, name))),
      )
    if (!files.stat(folder) || (files.isFolder(folder) && isInterrupted())) return true
    throw new InputError(`${folder} already exists, and is no chart. Move it away, or choose another destination.`)
  }
  if (args.force) return true
  if (present === chartIn(pulled, ctx)) return false
  // Helm unpacks over the old files if it comes to the chart by a URL that ends in a version.
  if (args.repo_url || path.basename(args.chart_ref) !== path.basename(folder)) return true
  throw new InputError(`${folder} already exists, and holds ${present}. Set force to replace it.`)
}

const filesIn = (files: Files, folder: string): string[] =>
  walkTree(files, folder, false).flatMap(({ relative, stats }) => (stats.isDirectory() ? [] : [relative]))

function removeWithEmptyFolders(files: Files, file: string): void {
  files.remove(file)
  if (files.list(path.dirname(file)).length === 0) removeWithEmptyFolders(files, path.dirname(file))
}

function contentOf(file: string, { files }: ModuleContext): Buffer | undefined {
  return files.stat(file)?.isFile() ? files.read(file) : undefined
}

const chartIn = (folder: string, ctx: ModuleContext): string | undefined =>
  identify(contentOf(path.join(folder, 'Chart.yaml'), ctx)?.toString() ?? '')

/** The name and version in a Chart.yaml. */
function identify(text: string): string | undefined {
  const [metadata] = readManifests(text, 'Chart.yaml')
  return metadata ? `${textAt(metadata, 'name')} ${textAt(metadata, 'version')}` : undefined
}
