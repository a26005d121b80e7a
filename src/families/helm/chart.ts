import fs from 'node:fs'
import path from 'node:path'
import { pathForProgram } from '../../machine/files/mirror.js'
import { withScratchFolder } from '../../machine/files/scratch.js'
import type { ModuleContext } from '../../module/define.js'
import { InputError } from '../../values/input-error.js'
import { listAt, type JsonObject } from '../../values/json.js'
import { readManifests } from '../../yaml/manifest.js'
import { PRELUDE, addTemplate, copyChart, dropAppliedIgnoreFile, type Chart } from '../chart/chart.js'
import { flagsIf, operand, type Helm } from '../chart/helm-cli.js'
import { locateChart } from '../chart/logins.js'
import { withholdValues } from '../release/withheld-values.js'
import type { ChartArguments } from './arguments.js'
import { integerTemplate } from './integers.js'
import { Repositories } from './repositories.js'
import { valuesOf } from './values.js'

const NO_DEPENDENCIES =
  'There is no dependencies block defined in Chart.yaml. Dependency update will not be performed. ' +
  'Please consider add dependencies block or disable dependency_update to remove this warning.'

/** Updates repositories and dependencies as asked. In check mode, that and all downloads go to copies. */
export function withChart<Result>(
  args: ChartArguments & { insecure: boolean },
  helm: Helm,
  ctx: ModuleContext,
  use: (chart: Chart, values: JsonObject) => Promise<Result>,
): Promise<Result> {
  if (!args.chart_ref) throw new InputError('release_state is present but all of the following are missing: chart_ref')
  const ref = pathForProgram(ctx.files, operand(args.chart_ref))
  const isLocal = ctx.files.stat(ref) !== undefined
  const transport = [
    ...flagsIf(args.insecure, '--insecure-skip-tls-verify'),
    ...flagsIf(args.plain_http, '--plain-http'),
  ]

  return withScratchFolder(scratch => {
    const prepare = async (configured: Helm): Promise<Result> => {
      const flags = [...flagsIf(args.chart_version, `--version=${args.chart_version}`), ...transport]
      const { values, exact } = await valuesOf(args, configured, ctx)
      withholdValues(ctx, values)
      const where = { repository: args.chart_repo_url, insecure: args.insecure }
      let chart = await locateChart({ helm: configured, ref, isLocal, flags, scratch }, where, ctx)
      if (args.dependency_update && chart.isLocal && ctx.files.stat(chart.ref)?.isDirectory())
        chart = await withDependencies(chart, transport, ctx)
      return use(await withPrelude(chart, integerTemplate(exact), ctx), values)
    }
    const needsRepositories = args.dependency_update || (!isLocal && !args.chart_repo_url)
    if (!args.update_repo_cache && !(ctx.checkMode && needsRepositories))
      return prepare(ctx.checkMode ? helm.confinedTo(scratch) : helm)
    return Repositories.open(helm, ctx, async repositories => {
      if (args.update_repo_cache) await repositories.update()
      return prepare(repositories.helm)
    })
  })
}

async function withPrelude(chart: Chart, text: string | undefined, ctx: ModuleContext): Promise<Chart> {
  if (!text) return chart
  const copy = await copyChart(chart, ctx)
  dropAppliedIgnoreFile(chart, copy, ctx)
  addTemplate(copy, PRELUDE, text)
  return { ...chart, ref: copy, isLocal: true, flags: [] }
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
  const ref = ctx.checkMode ? await copyChart(chart, ctx) : chart.ref
  if (ctx.checkMode) {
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
