import fs from 'node:fs'
import path from 'node:path'
import type { ModuleContext } from '../module/define.js'
import { withScratchFolder } from '../module/scratch.js'
import { helmFailure, type Helm } from '../release/helm-cli.js'
import { InputError } from '../values/input-error.js'
import { listAt } from '../values/json.js'
import { readManifests } from '../yaml/manifest.js'
import type { ChartArguments } from './arguments.js'
import { Repositories, addressOf, confinedTo, operand } from './repositories.js'

/** A chart that is ready to render. */
export interface Chart {
  /** It knows the repositories that the chart needs. */
  helm: Helm
  ref: string
  /** They say where the chart is, and how to get it. */
  flags: string[]
  /** A private folder that lasts as long as the chart. */
  scratch: string
}

const NO_DEPENDENCIES =
  'There is no dependencies block defined in Chart.yaml. Dependency update will not be performed. ' +
  'Please consider add dependencies block or disable dependency_update to remove this warning.'

export const flagsIf = (condition: unknown, ...flags: string[]): string[] => (condition ? flags : [])

/** Updates repositories and dependencies as asked. In check mode, that and all downloads go to copies. */
export function withChart<Result>(
  args: ChartArguments & { insecure: boolean },
  helm: Helm,
  ctx: ModuleContext,
  use: (chart: Chart) => Promise<Result>,
): Promise<Result> {
  if (!args.chart_ref) throw new InputError('release_state is present but all of the following are missing: chart_ref')
  const ref = operand(args.chart_ref)
  const isLocal = ctx.files.stat(ref) !== undefined
  const transport = [
    ...flagsIf(args.insecure, '--insecure-skip-tls-verify'),
    ...flagsIf(args.plain_http, '--plain-http'),
  ]

  return withScratchFolder(scratch => {
    const prepare = async (knowing: Helm): Promise<Result> => {
      const flags = [...flagsIf(args.chart_version, `--version=${args.chart_version}`), ...transport]
      let chart = { helm: knowing, ref, flags, scratch }
      if (args.chart_repo_url) chart = await inRepository(chart, args.chart_repo_url, args.insecure, ctx)
      else if (args.dependency_update && ctx.files.stat(ref)?.isDirectory())
        chart = await withDependencies(chart, transport, ctx)
      return use(chart)
    }
    const needsRepositories = args.dependency_update || (!isLocal && !args.chart_repo_url)
    if (!args.update_repo_cache && !(ctx.checkMode && needsRepositories))
      return prepare(ctx.checkMode ? confinedTo(scratch, helm) : helm)
    return Repositories.open(helm, ctx, async repositories => {
      if (args.update_repo_cache) await repositories.update()
      return prepare(repositories.helm)
    })
  })
}

/** Helm takes a password on standard input only when it adds a repository. */
async function inRepository(chart: Chart, url: string, insecure: boolean, ctx: ModuleContext): Promise<Chart> {
  const address = addressOf(url, ctx)
  if (!address.password) return { ...chart, flags: [...chart.flags, `--repo=${url}`] }
  const repositories = Repositories.temporary(chart.scratch, chart.helm, ctx)
  const added = await repositories.add('chart_repo_url', address, flagsIf(insecure, '--insecure-skip-tls-verify'))
  if (added.rc !== 0) throw helmFailure(added)
  return { ...chart, helm: repositories.helm, ref: `chart_repo_url/${chart.ref}` }
}

async function withDependencies(chart: Chart, flags: string[], ctx: ModuleContext): Promise<Chart> {
  const folder = ctx.files.resolve(chart.ref)
  const lists = ['Chart.yaml', 'requirements.yaml'].flatMap(name => {
    const file = path.join(folder, name)
    const text = ctx.files.stat(file) ? ctx.files.readSourceText(file) : ''
    return listAt(readManifests(text, file)[0], 'dependencies').length ? [{ name, text }] : []
  })
  if (lists.length === 0) {
    ctx.warn(NO_DEPENDENCIES)
    return chart
  }
  const ref = ctx.checkMode ? path.join(chart.scratch, 'chart') : chart.ref
  if (ctx.checkMode) {
    copyWritable(folder, ref)
    // A dependency's relative path starts from the original.
    for (const { name, text } of lists)
      fs.writeFileSync(
        path.join(ref, name),
        text.replace(/file:\/\/(?!\/)/g, () => `file://${folder}/`),
      )
  }
  await chart.helm.run(['dependency', 'update', ref, ...flags], { readOnly: ctx.checkMode })
  return { ...chart, ref }
}

/** Links are followed, so that nothing written to the copy can reach the original. */
function copyWritable(from: string, to: string): void {
  const stats = fs.statSync(from, { throwIfNoEntry: false })
  if (stats?.isFile()) fs.writeFileSync(to, fs.readFileSync(from))
  if (!stats?.isDirectory()) return
  fs.mkdirSync(to)
  for (const name of fs.readdirSync(from)) if (name !== '.git') copyWritable(path.join(from, name), path.join(to, name))
}
