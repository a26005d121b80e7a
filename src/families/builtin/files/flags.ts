import type { ModuleContext } from '../../../module/define.js'
import { InputError } from '../../../values/input-error.js'

/** What lsattr's letters stand for, by the names that `stat` reports. */
export const FLAG_NAMES: Record<string, string> = {
  A: 'noatime',
  a: 'append',
  c: 'compressed',
  C: 'nocow',
  d: 'nodump',
  D: 'dirsync',
  e: 'extents',
  E: 'encrypted',
  h: 'blocksize',
  i: 'immutable',
  I: 'indexed',
  j: 'journalled',
  N: 'inline',
  s: 'zero',
  S: 'synchronous',
  t: 'notail',
  T: 'blockroot',
  u: 'undelete',
  X: 'compressedraw',
  Z: 'compresseddirty',
}

/** Empty where there is no lsattr, or the file system has no flags. */
export async function readFlags(ctx: ModuleContext, name: string): Promise<{ version: string | null; flags: string }> {
  const listed = await ctx.processes.run('lsattr', ['-vd', ctx.files.standIn(name)], { readOnly: true }).catch(() => {})
  const [version = null, flags = ''] = listed?.rc === 0 ? listed.stdout.trim().split(/\s+/) : []
  return { version, flags: flags.replaceAll('-', '') }
}

/** Applies chattr's `+i`, `-a` or `=e`. Gives the flags before and after, if they differ. */
export async function setFlags(
  ctx: ModuleContext,
  name: string,
  wanted: string,
): Promise<[string, string] | undefined> {
  const operator = /^[-+]/.exec(wanted)?.[0] ?? '='
  const letters = [...wanted.replace(/^[-+=]/, '')]
  const { flags } = await readFlags(ctx, name)
  const kept = operator === '=' ? [] : [...flags].filter(flag => !letters.includes(flag))
  const after = operator === '-' ? kept : [...kept, ...letters]
  if (after.length === flags.length && after.every(flag => flags.includes(flag))) return undefined
  if (!ctx.checkMode) {
    const { rc, stderr } = await ctx.processes.run('chattr', [operator + letters.join(''), ctx.files.locate(name)])
    if (rc !== 0) throw new InputError(`chattr failed: ${stderr.trim()}`)
  }
  return [flags, after.join('')]
}
