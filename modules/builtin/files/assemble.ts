import fs from 'node:fs'
import path from 'node:path'
import { setAttributes, writeFile } from '../../../src/families/builtin/files/attributes.js'
import { contentDiff } from '../../../src/families/builtin/files/content-diff.js'
import { describePath } from '../../../src/families/builtin/files/facts.js'
import { checksumOf } from '../../../src/machine/files/checksum.js'
import type { Files } from '../../../src/machine/files/files.js'
import { withScratchFolder } from '../../../src/machine/files/scratch.js'
import { joinPath } from '../../../src/machine/files/tree.js'
import { defineModule, type ModuleContext, type ModuleResult } from '../../../src/module/define.js'
import { FILE_ATTRIBUTE_ARGUMENTS, FILE_WRITE_ARGUMENTS } from '../../../src/module/file-arguments.js'
import type { ArgumentSchema, Arguments } from '../../../src/module/schema.js'
import { InputError } from '../../../src/values/input-error.js'
import { LIMITS } from '../../../src/values/limits.js'
import { decodeEscapes } from '../../../src/values/python/escapes.js'
import { compilePattern } from '../../../src/values/python/regex.js'

const ARGUMENTS = {
  src: { type: 'path', required: true, description: 'The folder of fragments. They are joined in order of name.' },
  dest: { type: 'path', required: true, description: 'The file to write.' },
  delimiter: { type: 'str', description: 'A line to put between fragments. Escapes such as \\n are read.' },
  regexp: { type: 'str', description: 'Take only the files whose name matches.' },
  ignore_hidden: { type: 'bool', default: false, description: 'Leave out the files whose name begins with a dot.' },
  remote_src: { type: 'bool', default: true, description: 'Take src as it is, with no search and no decryption.' },
  decrypt: { type: 'bool', default: true, description: 'Without remote_src, open fragments that are vaults.' },
  follow: { type: 'bool', default: false, description: 'If dest is a link, write to what it leads to.' },
  ...FILE_WRITE_ARGUMENTS,
  ...FILE_ATTRIBUTE_ARGUMENTS,
} as const satisfies ArgumentSchema

type AssembleArguments = Arguments<typeof ARGUMENTS>

const NEWLINE = 0x0a

export default defineModule({
  name: 'assemble',
  summary: "Join a folder's files into one",
  notes: ['No diff is shown with remote_src, or if a fragment is a vault.'],
  arguments: ARGUMENTS,
  supportsCheckMode: true,
  returns: {
    dest: 'The path written. Its mode, owner, group and size come with it.',
    checksum: 'The SHA-1 of the content.',
    backup_file: 'Where the old content is, if a backup was made.',
  },
  examples: `
- assemble:
    src: build/manifests
    dest: build/all.yml
    delimiter: '---'`,

  run(args, ctx) {
    const { files } = ctx
    const folder = args.remote_src ? args.src : files.find(args.src)
    if (!files.stat(folder)) throw new InputError(`Source (${args.src}) does not exist`)
    if (!files.isFolder(folder)) throw new InputError(`Source (${args.src}) is not a directory`)
    const pattern = compilePattern(args.regexp ?? '')
    const fragments = files
      .list(folder)
      .filter(name => pattern.test(name) && !(args.ignore_hidden && name.startsWith('.')))
      .sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)))
      .map(name => joinPath(folder, name))
      .filter(file => files.stat(file)?.isFile())
    return withScratchFolder(async scratch => {
      const file = path.join(scratch, 'assembled')
      const { hasVault } = await join(files, fragments, file, args)
      return install(ctx, file, hasVault, args)
    })
  },
})

/** Fragments may be the parts of a huge file, so only one that may be a vault is read whole. */
async function join(
  files: Files,
  fragments: string[],
  file: string,
  args: AssembleArguments,
): Promise<{ hasVault: boolean }> {
  // Python reads the escapes as bytes, among which \u is none.
  const escaped = Buffer.from(args.delimiter ?? '')
    .toString('latin1')
    .replace(/\\[^]/g, pair => (/u/i.test(pair) ? `\\${pair}` : pair))
  const delimiter = Buffer.from(decodeEscapes(escaped).replace(/(?<=[^\n])$/, '\n'), 'latin1')
  let hasVault = false
  async function* chunks(): AsyncGenerator<Buffer> {
    let last: number | undefined
    for (const [index, fragment] of fragments.entries()) {
      if (index > 0) yield last === NEWLINE ? delimiter : Buffer.concat([Buffer.of(NEWLINE), delimiter])
      if (!files.allows(fragment, fs.constants.R_OK)) throw new InputError(`Cannot read the fragment ${fragment}.`)
      const size = files.stat(fragment)?.size ?? 0
      const opened = !args.remote_src && args.decrypt && size <= LIMITS.fileBytes && files.readSource(fragment)
      hasVault ||= opened && opened.length !== size
      last = undefined
      for await (const chunk of opened
        ? [opened]
        : (fs.createReadStream(files.stored(fragment)) as AsyncIterable<Buffer>)) {
        last = chunk.at(-1)
        yield chunk
      }
    }
  }
  await fs.promises.writeFile(file, chunks(), { mode: 0o600 })
  return { hasVault }
}

async function install(
  ctx: ModuleContext,
  file: string,
  hasVault: boolean,
  args: AssembleArguments,
): Promise<ModuleResult> {
  const { files } = ctx
  const content = { file }
  const checksum = await checksumOf(content)
  const known = { src: args.src, dest: args.dest, checksum, md5sum: await checksumOf(content, 'md5'), msg: 'OK' }
  const dest = args.follow ? files.realPath(args.dest) : args.dest
  const old =
    files.stat(dest)?.isFile() && files.allows(dest, fs.constants.R_OK) ? { file: files.stored(dest) } : undefined
  if (old && checksum === (await checksumOf(old)))
    return { changed: await setAttributes(ctx, dest, args), ...known, ...(await describePath(ctx, dest)) }

  // Playbooks count on Ansible showing no content with remote_src, and so do not mark such a task no_log.
  const isShown = ctx.diffMode && !args.remote_src && !hasVault
  const diff = isShown ? contentDiff(old && { header: dest, content: old }, { header: args.src, content }) : undefined
  // In check mode, the folder may be one that an earlier task only would have created.
  if (!ctx.checkMode && !files.stat(path.dirname(dest)))
    throw new InputError(`Destination directory ${path.dirname(dest)} does not exist`)
  const { backupFile, validation } = await writeFile(ctx, dest, content, args)
  return { changed: true, ...known, diff, backup_file: backupFile, validation, ...(await describePath(ctx, dest)) }
}
