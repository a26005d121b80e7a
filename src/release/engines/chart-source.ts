import fs from 'node:fs'
import path from 'node:path'
import { InputError } from '../../values/input-error.js'
import type { Helm } from '../helm-cli.js'
import type { Source } from './engine.js'
import { filesUnder } from './folder.js'

/** Puts a copy of the chart under `scratch`, from a folder, an archive or a repository, and gives its folder. */
export async function stageChart(helm: Helm, source: Source, scratch: string): Promise<string> {
  const { src, chartVersion, chartRepository, ctx } = source
  const local = chartRepository ? undefined : findLocal(source)
  const parent = path.join(scratch, 'chart')
  fs.mkdirSync(parent)
  if (!local) {
    const flags = [chartVersion && `--version=${chartVersion}`, chartRepository && `--repo=${chartRepository}`]
    const args = ['pull', '--untar', `--untardir=${parent}`, ...flags.flatMap(flag => flag || []), '--', src]
    const { rc, stderr } = await helm.attempt(args, { readOnly: true })
    if (rc !== 0)
      throw new InputError(`The chart is not on this machine, and helm could not fetch it: ${stderr.trim()}`)
  } else if (ctx.files.stat(local)?.isDirectory()) {
    if (!ctx.files.stat(path.join(local, 'Chart.yaml')))
      throw new InputError(`${local} is no chart: it has no Chart.yaml.`)
    copyTree(source, local, path.join(parent, 'copy'))
  } else {
    const { rc, stderr } = await ctx.processes.run('tar', ['-xzf', local, '-C', parent], { readOnly: true })
    if (rc !== 0) throw new InputError(`${local} is neither a chart's folder nor its archive: ${stderr.trim()}`)
  }
  if (local && chartVersion) ctx.warn(`chart_version has no effect: ${src} is on this machine.`)
  const folder = fs.readdirSync(parent).find(name => fs.existsSync(path.join(parent, name, 'Chart.yaml')))
  if (!folder) throw new InputError(`${src} is no chart: it has no Chart.yaml.`)
  return path.join(parent, folder)
}

function findLocal({ src, ctx }: Source): string | undefined {
  try {
    return ctx.files.find(src)
  } catch (error) {
    // Only repo/chart or a URL can be somewhere else.
    if (error instanceof InputError && /^(\w[^/]*\/[^/]+$|\w+:\/\/)/.test(src)) return undefined
    throw error
  }
}

/** Links are followed and modes are not copied, so that the copy can be written to and the original cannot. */
function copyTree({ ctx }: Source, from: string, to: string): void {
  for (const name of filesUnder(ctx.files, from).filter(each => !/(^|\/)\.git\//.test(each))) {
    fs.mkdirSync(path.dirname(path.join(to, name)), { recursive: true })
    fs.writeFileSync(path.join(to, name), fs.readFileSync(path.join(from, name)))
  }
}
