import fs from 'node:fs'
import path from 'node:path'
import { makeDirectories, setAttributes, writeFile } from '../../../src/families/builtin/files/attributes.js'
import { contentDiff } from '../../../src/families/builtin/files/content-diff.js'
import { describePath } from '../../../src/families/builtin/files/facts.js'
import { checksumOf } from '../../../src/machine/files/checksum.js'
import { formatMode } from '../../../src/machine/files/mode.js'
import type { Content } from '../../../src/machine/files/staging.js'
import { joinPath, walkTree } from '../../../src/machine/files/tree.js'
import { defineModule, type ModuleContext, type ModuleResult } from '../../../src/module/define.js'
import { ModuleFailure } from '../../../src/module/failure.js'
import { FILE_ATTRIBUTE_ARGUMENTS, FILE_WRITE_ARGUMENTS } from '../../../src/module/file-arguments.js'
import type { ArgumentSchema, Arguments } from '../../../src/module/schema.js'
import { InputError } from '../../../src/values/input-error.js'
import { writeJsonValue } from '../../../src/values/json-writer.js'
import { LIMITS } from '../../../src/values/limits.js'
import { bytesOf } from '../../../src/values/python/surrogate-escape.js'
import { toText } from '../../../src/values/text.js'
import { isDict, type Value } from '../../../src/values/value.js'

const ARGUMENTS = {
  src: {
    type: 'path',
    description: 'A file or a folder. With a trailing slash, only what the folder holds is copied.',
  },
  content: { type: 'value', description: 'The text to write, in place of src. A list or a mapping becomes JSON.' },
  dest: {
    type: 'path',
    required: true,
    description: 'Where it goes. With a trailing slash, missing folders are made.',
  },
  force: { type: 'bool', default: true, description: 'Replace a file whose content differs.' },
  remote_src: { type: 'bool', default: false, description: 'Take src as it is, with no search and no decryption.' },
  decrypt: { type: 'bool', default: true, description: 'Open a source that is a vault.' },
  follow: { type: 'bool', default: false, description: 'If dest is a link, write to what it leads to.' },
  local_follow: { type: 'bool', description: 'Copy what links in src lead to. The default, unless remote_src is set.' },
  directory_mode: { type: 'raw', description: 'The mode of the folders that are made.' },
  checksum: { type: 'str', description: 'The SHA-1 that the source must have.' },
  ...FILE_WRITE_ARGUMENTS,
  ...FILE_ATTRIBUTE_ARGUMENTS,
} as const satisfies ArgumentSchema

type CopyArguments = Arguments<typeof ARGUMENTS>

interface Source {
  content: Content
  /** What `mode: preserve` stands for. */
  mode: number
  file?: string
  stats?: fs.Stats
  isVault?: boolean
}

export default defineModule({
  name: 'copy',
  summary: 'Copy files, or write text to one',
  notes: [
    "`mode: preserve` gives each file its source's mode.",
    'No diff is shown for a vault, a tree of files, or with remote_src.',
  ],
  arguments: ARGUMENTS,
  supportsCheckMode: true,
  alwaysReturnsDiff: true,
  returns: {
    dest: 'The path written. Its mode, owner, group and size come with it.',
    checksum: 'The SHA-1 of the content.',
    backup_file: 'Where the old content is, if a backup was made.',
  },
  examples: `
- copy:
    content: "{{ kubeconfig_text }}"
    dest: build/kubeconfig
    mode: '0600'`,

  run(args, ctx) {
    const { src, dest, content = null } = args
    if (!dest) throw new InputError('dest is required')
    if (src && content !== null) throw new InputError('src and content are mutually exclusive')
    if (content !== null) {
      if (meansFolder(ctx, dest)) throw new InputError('can not use content with a dir as dest')
      return copyFile(ctx, { content: bytesOf(textOf(content)), mode: 0o600 }, dest, args)
    }
    if (!src) throw new InputError('src (or content) is required')
    const file = args.remote_src ? ctx.files.locate(src) : ctx.files.find(src)
    const stats = ctx.files.stat(file)
    if (!stats) throw new InputError(`Source ${src} not found`)
    // Ansible tidies only an absolute path, so `{{ playbook_dir }}/..` goes by the name of the folder that it means.
    const name = path.basename(path.isAbsolute(src) ? file : src)
    if (stats.isDirectory()) return copyTree(ctx, file, src.endsWith('/') ? '' : name, args)
    const source = openSource(ctx, file, stats, args)
    return copyFile(ctx, source, meansFolder(ctx, dest) ? joinPath(dest, name) : dest, args)
  },
})

const meansFolder = (ctx: ModuleContext, dest: string): boolean =>
  dest.endsWith('/') || Boolean(ctx.files.stat(dest)?.isDirectory())

const textOf = (content: Value): string =>
  isDict(content) || Array.isArray(content) ? writeJsonValue(content, { asciiOnly: true }) : toText(content)

function openSource(ctx: ModuleContext, file: string, stats: fs.Stats, args: CopyArguments): Source {
  if (!stats.isFile()) throw new InputError(`Cannot copy invalid source '${file}': not a file`)
  if (!ctx.files.allows(file, fs.constants.R_OK)) throw new InputError(`Source ${file} not readable`)
  const { mode } = stats
  if (args.remote_src || !args.decrypt || stats.size > LIMITS.fileBytes)
    return { content: { file: ctx.files.stored(file) }, mode, file, stats }
  const content = ctx.files.readSource(file)
  return { content, mode, file, isVault: content.length !== stats.size }
}

async function copyFile(
  ctx: ModuleContext,
  source: Source,
  target: string,
  args: CopyArguments,
): Promise<ModuleResult> {
  const { files } = ctx
  const dest = args.follow && files.linkTarget(target) ? files.realPath(target) : target
  // For `content`, Ansible names a temporary file that is gone by now. We have none, and dest holds the same bytes.
  const src = args.remote_src ? args.src : (source.file ?? dest)
  const old = files.stat(dest, { follow: false })
  if (old && !args.force) {
    const facts = args.remote_src ? { msg: 'file already exists', ...(await describePath(ctx, dest)) } : {}
    return { changed: false, dest, src, ...facts }
  }

  const options = { ...args, mode: args.mode === 'preserve' ? formatMode(source.mode) : args.mode }
  const checksum = await checksumOf(source.content)
  if (args.checksum && args.checksum !== checksum)
    throw new ModuleFailure('The source does not match the expected checksum.', {
      checksum,
      expected_checksum: args.checksum,
    })
  const isReadable = files.stat(dest)?.isFile() && files.allows(dest, fs.constants.R_OK)
  const present = isReadable ? { file: files.stored(dest) } : undefined
  const md5sum = await checksumOf(source.content, 'md5')
  if (old?.isFile() && present && checksum === (await checksumOf(present))) {
    const diff = { before: { path: dest }, after: { path: dest } }
    const changed = await setAttributes(ctx, dest, options, diff)
    const origin = args.remote_src ? { src, md5sum } : { path: dest }
    return { changed, dest, checksum, diff, ...origin, ...(await describePath(ctx, dest)) }
  }

  // Playbooks count on Ansible showing no content here, and so do not mark such a copy no_log.
  const diff = ctx.diffMode && !args.remote_src ? [diffOf(source, dest, present)] : []
  const folder = path.dirname(dest)
  if (args.dest.endsWith('/')) await makeDirectories(ctx, folder, { ...args, mode: args.directory_mode })
  // In check mode, the folder may be one that an earlier task only would have created.
  if (!ctx.checkMode && !files.stat(folder)) throw new InputError(`Destination directory ${folder} does not exist`)
  const { backupFile } = await writeFile(ctx, dest, source.content, options)
  if (args.remote_src && source.stats) files.setTimes(dest, source.stats.atimeMs / 1000, source.stats.mtimeMs / 1000)
  const written = ctx.checkMode && !files.forecast ? {} : await describePath(ctx, dest)
  return { changed: true, dest, src, checksum, md5sum, diff, backup_file: backupFile, ...written }
}

function diffOf({ content, file, isVault }: Source, dest: string, present: Content | undefined): ModuleResult {
  if (isVault) return { prepared: `diff skipped: ${file} is a vault` }
  return contentDiff(present && { header: dest, content: present }, { header: file ?? dest, content })
}

/** Copies what `from` holds into the folder `name` of dest. */
async function copyTree(ctx: ModuleContext, from: string, name: string, args: CopyArguments): Promise<ModuleResult> {
  const { files } = ctx
  const top = joinPath(args.dest, name)
  const entries = walkTree(files, from, args.local_follow ?? !args.remote_src)
  const owners = { owner: args.owner, group: args.group }
  const makeFolder = async (folder: string, sourceMode: number | undefined): Promise<boolean> => {
    const inherited = args.remote_src && sourceMode ? formatMode(sourceMode) : undefined
    const made = await makeDirectories(ctx, folder, { ...owners, mode: args.directory_mode ?? inherited })
    return made || (args.remote_src && setAttributes(ctx, folder, owners))
  }

  const reported = files.stat(args.dest) ? top : args.dest
  let changed = await makeFolder(top, files.stat(from)?.mode)
  const copies: ModuleResult[] = []
  for (const { relative, stats } of entries) {
    ctx.signal.throwIfAborted()
    const [file, dest] = [joinPath(from, relative), joinPath(top, relative)]
    if (stats.isDirectory()) changed = (await makeFolder(dest, stats.mode)) || changed
    else if (stats.isSymbolicLink()) changed = (await copyLink(ctx, file, dest, args)) || changed
    else {
      // With remote_src, Ansible gives `mode` to the top folder alone, and each file keeps its source's.
      const mode = args.remote_src ? 'preserve' : args.mode
      copies.push(await copyFile(ctx, openSource(ctx, file, stats, args), dest, { ...args, mode, follow: false }))
    }
  }
  changed ||= copies.some(copy => copy.changed)
  if (args.remote_src) {
    if (args.mode !== 'preserve') changed = (await setAttributes(ctx, top, args)) || changed
    const facts = await describePath(ctx, reported)
    return { changed, dest: reported, src: args.src, checksum: null, md5sum: null, ...facts }
  }
  // Ansible reports a tree of one file as that file.
  return copies.length === 1
    ? { ...copies[0], changed }
    : { changed, dest: joinPath(args.dest, ''), src: name ? from : joinPath(from, '') }
}

async function copyLink(ctx: ModuleContext, link: string, dest: string, args: CopyArguments): Promise<boolean> {
  const target = ctx.files.linkTarget(link) ?? ''
  if (!args.force && ctx.files.stat(dest, { follow: false })) return false
  const differs = ctx.files.linkTarget(dest) !== target
  if (differs) ctx.files.link('symbolic', target, dest)
  return (await setAttributes(ctx, dest, { owner: args.owner, group: args.group })) || differs
}
