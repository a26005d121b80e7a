import fs from 'node:fs'
import { extract } from '../../../src/families/builtin/archive/extract.js'
import { install, readMembers } from '../../../src/families/builtin/archive/install.js'
import { describePath } from '../../../src/families/builtin/files/facts.js'
import { contextOptions } from '../../../src/families/builtin/http/arguments.js'
import { download } from '../../../src/families/builtin/http/download.js'
import { withScratchFolder } from '../../../src/machine/files/scratch.js'
import { openUrl, statusMessage } from '../../../src/machine/http/client.js'
import { withoutPassword } from '../../../src/machine/http/url-login.js'
import { defineModule, type ModuleContext, type ModuleResult } from '../../../src/module/define.js'
import { UnsupportedError } from '../../../src/module/failure.js'
import { FILE_ATTRIBUTE_ARGUMENTS } from '../../../src/module/file-arguments.js'
import type { ArgumentSchema, Arguments } from '../../../src/module/schema.js'
import { InputError } from '../../../src/values/input-error.js'
import { LIMITS } from '../../../src/values/limits.js'

const ARGUMENTS = {
  src: {
    type: 'path',
    required: true,
    description: 'A zip or a tar, which may be compressed. With remote_src, also a URL.',
  },
  dest: { type: 'path', required: true, description: 'The folder to unpack into. It must exist.' },
  remote_src: { type: 'bool', description: 'Take src as it is, with no search and no decryption.' },
  copy: { type: 'bool', description: 'The opposite of remote_src.' },
  creates: { type: 'path', description: 'Skip the task if this path exists.' },
  list_files: { type: 'bool', default: false, description: "Return the archive's members as files." },
  include: { type: 'list', elements: 'str', default: [], description: 'Unpack only these members.' },
  exclude: { type: 'list', elements: 'str', default: [], description: 'Leave out the members that match.' },
  keep_newer: { type: 'bool', default: false, description: "Keep files that are newer than the archive's." },
  extra_opts: {
    type: 'list',
    elements: 'str',
    default: [],
    description: 'Options of tar or unzip that choose or rename members, such as --strip-components=1.',
  },
  validate_certs: { type: 'bool', default: true, description: "Check the server's certificate, if src is a URL." },
  decrypt: { type: 'bool', default: true, description: 'Open a source that is a vault.' },
  io_buffer_size: { type: 'int', description: 'Without effect.' },
  ...FILE_ATTRIBUTE_ARGUMENTS,
} as const satisfies ArgumentSchema

type UnarchiveArguments = Arguments<typeof ARGUMENTS>

export default defineModule({
  name: 'unarchive',
  summary: 'Unpack a tar or a zip',
  notes: [
    'It needs GNU tar or unzip, and room for the content in the temporary folder.',
    'Only members whose content, mode or owner differ are written, and nothing outside dest.',
  ],
  arguments: ARGUMENTS,
  exclusive: [
    ['include', 'exclude'],
    ['copy', 'remote_src'],
  ],
  supportsCheckMode: true,
  returns: { files: "The archive's members, with list_files." },
  examples: `
- unarchive:
    src: https://example.com/charts-1.4.tar.gz
    remote_src: true
    dest: build
    extra_opts: [--strip-components=1]`,

  run(args, ctx) {
    const { creates, dest } = args
    if (creates && ctx.files.stat(creates)) return { skipped: true, msg: `skipped, since ${creates} exists` }
    const stats = ctx.files.stat(dest)
    // In check mode, the folder may be one that an earlier task only would have created.
    if (!dest || (stats ? !stats.isDirectory() : !ctx.checkMode))
      throw new InputError(`dest '${dest}' must be an existing dir`)
    return withScratchFolder(scratch => unarchive(ctx, scratch, args))
  },
})

async function unarchive(ctx: ModuleContext, scratch: string, args: UnarchiveArguments): Promise<ModuleResult> {
  const { dest } = args
  const src = withoutPassword(args.src)
  const archive = await obtain(ctx, `${scratch}/archive`, args)
  if (!archive) {
    ctx.files.doubt(dest, { inFolder: 'unknown' })
    ctx.warn(`${src} does not exist. It must exist by this task in a real run.`)
    return { changed: true, src, dest }
  }
  const folder = `${scratch}/content`
  fs.mkdirSync(folder)
  try {
    const { handler, names, cmd, out } = await extract(ctx, archive, folder, args).catch((error: unknown) => {
      // So that what was unpacked can be removed.
      readMembers(folder)
      throw error
    })
    const written = await install(ctx, readMembers(folder), names, dest, args)
    const changed = written.length > 0
    return {
      changed,
      src,
      dest,
      handler,
      files: args.list_files ? names : undefined,
      extract_results: changed && !ctx.checkMode ? { cmd, rc: 0, out, err: '' } : undefined,
      diff: changed ? { prepared: written.map(name => `${name}\n`).join('') } : undefined,
      ...(await describePath(ctx, dest)),
    }
  } catch (error) {
    if (!(error instanceof InputError) || error instanceof UnsupportedError || ctx.signal.aborted) throw error
    throw new InputError(`Failed to unpack ${src} to ${dest}: ${error.message}`)
  }
}

/** The archive as a file; at `spare` if downloaded or decrypted. Undefined if it is missing in check mode. */
async function obtain(ctx: ModuleContext, spare: string, args: UnarchiveArguments): Promise<string | undefined> {
  const { files } = ctx
  const { src } = args
  const isRemote = args.remote_src ?? args.copy === false
  if (isRemote && src.includes('://')) {
    const response = await openUrl(src, { ...contextOptions(ctx), validateCerts: args.validate_certs })
    if (response.status !== 200) {
      response.body.destroy()
      throw new InputError(`Failure downloading ${withoutPassword(src)}, ${statusMessage(response)}`)
    }
    await download(ctx, response, spare)
    return spare
  }
  const file = isRemote ? files.locate(src) : files.find(src)
  const stats = files.stat(file)
  if (!stats && ctx.checkMode) return undefined
  if (!stats) throw new InputError(`Source '${src}' does not exist`)
  if (!stats.isFile() || !files.allows(file, fs.constants.R_OK)) throw new InputError(`Source '${src}' not readable`)
  if (stats.size === 0) throw new InputError(`Invalid archive '${src}', the file is 0 bytes`)
  if (isRemote || !args.decrypt || stats.size > LIMITS.fileBytes) return files.stored(file)
  fs.writeFileSync(spare, files.readSource(file))
  return spare
}
