import fs from 'node:fs'
import which from 'which'
import { wildcardPattern } from '../../../machine/files/wildcards.js'
import type { ModuleContext } from '../../../module/define.js'
import { UnsupportedError } from '../../../module/failure.js'
import { InputError } from '../../../values/input-error.js'

export interface Selection {
  include: string[]
  exclude: string[]
  extra_opts: string[]
}

interface Job extends Selection {
  archive: string
  folder: string
}

interface Extraction {
  /** The members, as the archive spells them. */
  names: string[]
  cmd: string[]
  out: string
}

/** The options that only choose, rename or set modes. Others could reach past the scratch folder, or need to see dest. */
const TAR_OPTIONS =
  /^(-[pmozjJ]|--(strip(-components?)?|transform|xform|exclude(-vcs|-backups)?|(no-)?(wildcards(-match-slash)?|anchored|ignore-case|same-owner|same-permissions)|preserve-permissions|numeric-owner|touch|overwrite|show-(stored|transformed)-names|gzip|gunzip|bzip2|xz|zstd|warning)(=.*)?|[^-].*)$/s
const ZIP_OPTIONS = /^-[jaoqCLXK]+$/

/** Unpacks with the system's tar or unzip into `folder`, which is empty and ours. */
export async function extract(
  ctx: ModuleContext,
  archive: string,
  folder: string,
  selection: Selection,
): Promise<Extraction & { handler: string }> {
  const head = Buffer.alloc(4)
  const fd = fs.openSync(archive, 'r')
  fs.readSync(fd, head)
  fs.closeSync(fd)
  const isZip = ['504b0304', '504b0506'].includes(head.toString('hex'))
  const refused = selection.extra_opts.find(option => !(isZip ? ZIP_OPTIONS : TAR_OPTIONS).test(option))
  if (refused !== undefined)
    throw new UnsupportedError(
      `'${refused}' is not supported in extra_opts. Install Ansible, or unpack with a command task.`,
    )
  // Ansible's names for the formats.
  const handler = isZip ? 'ZipArchive' : head.readUInt16BE() === 0x1f8b ? 'TgzArchive' : 'TarArchive'
  return { handler, ...(await (isZip ? unzip : untar)(ctx, { ...selection, archive, folder })) }
}

async function untar(ctx: ModuleContext, { archive, folder, include, exclude, extra_opts }: Job): Promise<Extraction> {
  const excluded = exclude.map(pattern => `--exclude=${pattern.replace(/\/+$/, '')}`)
  const listing = ['--verbose', '--show-transformed-names', '--quoting-style=literal']
  const tar = [findProgram(ctx, 'gtar', 'tar'), '--extract', '-C', folder, '-f', archive]
  const cmd = [...tar, ...listing, ...extra_opts, ...excluded, '--', ...include]
  const out = await run(ctx, cmd)
  return { names: checkNames(out.split('\n')), cmd, out: '' }
}

async function unzip(ctx: ModuleContext, { archive, folder, include, exclude, extra_opts }: Job): Promise<Extraction> {
  const program = findProgram(ctx, 'unzip')
  const option = [...include, ...exclude].find(pattern => pattern.startsWith('-'))
  if (option) throw new InputError(`unzip would take '${option}' for an option. Write [-] for its first dash.`)
  const matches = (patterns: string[], name: string): boolean => patterns.some(each => wildcardPattern(each).test(name))
  // unzip reads the archive's own name as a pattern.
  const literal = archive.replace(/[[*?]/g, '[$&]')
  const members = (await run(ctx, [program, '-Z1', literal])).split('\n')
  const names = checkNames(members.filter(name => (include.length ? matches(include, name) : !matches(exclude, name))))
  const excluded = exclude.length ? ['-x', ...exclude] : []
  const cmd = [program, '-o', ...extra_opts, literal, ...include, ...excluded, '-d', folder]
  return { names, cmd, out: await run(ctx, cmd) }
}

function checkNames(lines: string[]): string[] {
  const escaping = lines.find(name => name.split('/').includes('..'))
  if (escaping) throw new InputError(`Its member ${escaping} leads out of dest.`)
  return lines.map(name => name.replace(/^\/+/, '')).filter(Boolean)
}

function findProgram(ctx: ModuleContext, ...names: string[]): string {
  const found = names.map(name => which.sync(name, { path: ctx.env.PATH, nothrow: true })).find(Boolean)
  if (!found) throw new InputError(`There is no ${names.join(' or ')} on the PATH. Install it.`)
  return found
}

async function run(ctx: ModuleContext, [program = '', ...args]: string[]): Promise<string> {
  // Read-only as far as the user's files go.
  const { rc, stdout, stderr } = await ctx.processes.run(program, args, {
    readOnly: true,
    env: { TAR_OPTIONS: undefined, UNZIP: undefined },
  })
  if (rc !== 0) throw new InputError((stderr || stdout).trim())
  return stdout
}
