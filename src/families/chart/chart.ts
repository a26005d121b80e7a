import fs from 'node:fs'
import path from 'node:path'
import type { ModuleContext } from '../../module/define.js'
import { InputError } from '../../values/input-error.js'
import { entriesOf } from './folder.js'
import type { Helm } from './helm-cli.js'

/** A chart that is ready to render. */
export interface Chart {
  /** It knows the repositories that the chart needs. */
  helm: Helm
  ref: string
  /** Whether `ref` is a folder or an archive on this machine. */
  isLocal: boolean
  /** They say where the chart is, and how to get it. */
  flags: string[]
  /** A private folder that lasts as long as the chart. */
  scratch: string
}

/** Helm renders the deepest path first, subcharts' included, so what this template sets holds in all the others. */
export const PRELUDE = `templates/${'0/'.repeat(24)}trueup-prelude.yaml`

/** Whether a rendered file is from the crds folder of the chart or of a subchart, and not from a chart named crds. */
export const isInCrdsFolder = (source: string): boolean =>
  /^[^/]+(\/charts\/[^/]+)*\/crds\/|^crds\/(?!templates\/|charts\/)/.test(source)

/** Puts a copy of the chart under its scratch folder, from a folder, an archive or a repository, and gives its folder. */
export async function copyChart({ helm, ref, isLocal, flags, scratch }: Chart, ctx: ModuleContext): Promise<string> {
  const parent = fs.mkdtempSync(path.join(scratch, 'copy-'))
  if (!isLocal) {
    const args = ['pull', '--untar', `--untardir=${parent}`, ...flags, '--', ref]
    const { rc, stderr } = await helm.attempt(args, { readOnly: true })
    if (rc !== 0)
      throw new InputError(`The chart is not on this machine, and helm could not fetch it: ${stderr.trim()}`)
  } else if (ctx.files.stat(ref)?.isDirectory()) {
    if (!ctx.files.stat(path.join(ref, 'Chart.yaml')))
      throw new InputError(`${ref} is not a chart: it has no Chart.yaml.`)
    copyTree(ctx, ctx.files.resolve(ref), path.join(parent, 'chart'))
  } else {
    const args = ['-xzf', ctx.files.resolve(ref), '-C', parent]
    const { rc, stderr } = await ctx.processes.run('tar', args, { readOnly: true })
    if (rc !== 0) throw new InputError(`${ref} is neither a chart's folder nor its archive: ${stderr.trim()}`)
  }
  const folder = fs.readdirSync(parent).find(name => fs.existsSync(path.join(parent, name, 'Chart.yaml')))
  if (!folder) throw new InputError(`${ref} is not a chart: it has no Chart.yaml.`)
  return path.join(parent, folder)
}

/** Helm applies .helmignore to a folder only. An archive has had it applied, before its subcharts were unpacked in it. */
export function dropAppliedIgnoreFile({ ref, isLocal }: Chart, copy: string, ctx: ModuleContext): void {
  if (!isLocal || !ctx.files.stat(ref)?.isDirectory()) fs.rmSync(path.join(copy, '.helmignore'), { force: true })
}

export function addTemplate(copy: string, name: string, text: string): void {
  fs.mkdirSync(path.dirname(path.join(copy, name)), { recursive: true })
  fs.writeFileSync(path.join(copy, name), text, { flag: 'wx' })
}

/** Links are followed and modes are not copied, so that the copy can be written to and the original cannot. */
function copyTree({ files }: ModuleContext, from: string, to: string): void {
  const entries = entriesOf(files, from)
  const place = (name: string): string => {
    fs.mkdirSync(path.dirname(path.join(to, name)), { recursive: true })
    return path.join(to, name)
  }
  for (const name of entries.files) fs.writeFileSync(place(name), fs.readFileSync(path.join(from, name)))
  // Helm refuses a link to nothing, unless its folder is ignored. Hidden ones are editors' locks.
  for (const name of entries.links.filter(each => !/(^|\/)\./.test(each)))
    fs.symlinkSync(path.join(from, name), place(name))
}
