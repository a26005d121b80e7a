import fs from 'node:fs'
import { CHECKSUM_ALGORITHM, TIMES, describeStats } from '../../../src/families/builtin/files/facts.js'
import { FLAG_NAMES, readFlags } from '../../../src/families/builtin/files/flags.js'
import { checksumOf } from '../../../src/machine/files/checksum.js'
import { defineModule, type ModuleContext } from '../../../src/module/define.js'
import { withFloats, type JsonObject } from '../../../src/values/json.js'

export default defineModule({
  name: 'stat',
  summary: 'Read the facts of a file',
  notes: ['get_mime runs `file`, and get_attributes runs `lsattr`. Turn them off to save two processes.'],
  arguments: {
    path: { type: 'path', required: true, aliases: ['dest', 'name'], description: 'The file, folder or link.' },
    follow: { type: 'bool', default: false, description: 'Describe what a link leads to.' },
    get_checksum: { type: 'bool', default: true, description: 'Add the checksum of a file.' },
    checksum_algorithm: CHECKSUM_ALGORITHM,
    get_mime: {
      type: 'bool',
      default: true,
      aliases: ['mime', 'mime_type', 'mime-type'],
      description: 'Add mimetype and charset.',
    },
    get_attributes: {
      type: 'bool',
      default: true,
      aliases: ['attr', 'attributes'],
      description: "Add lsattr's flags.",
    },
    get_selinux_context: {
      type: 'bool',
      default: false,
      description: "Left to Ansible's module.",
      refusal: () => "get_selinux_context is not supported. Install Ansible, or run 'ls -Z' in a command task.",
    },
  },
  supportsCheckMode: true,
  returns: { stat: '`exists`, and if it does: isdir, isreg, islnk, mode, size, mtime, checksum, pw_name and more.' },
  examples: `
- stat:
    path: ~/.kube/config
  register: kubeconfig`,

  async run(args, ctx) {
    const stats = ctx.files.stat(args.path, { follow: args.follow })
    if (!stats) return { stat: { exists: false } }
    const { files } = ctx
    const file = files.locate(args.path)
    const readable = files.allows(file, fs.constants.R_OK)
    const [checksum, mime, flags] = await Promise.all([
      args.get_checksum && stats.isFile() && readable
        ? checksumOf({ file: files.stored(file) }, args.checksum_algorithm)
        : undefined,
      args.get_mime ? describeMime(ctx, file) : undefined,
      args.get_attributes ? describeFlags(ctx, file) : undefined,
    ])
    const link = stats.isSymbolicLink()
      ? { lnk_source: ctx.files.realPath(file), lnk_target: ctx.files.linkTarget(file) }
      : {}
    const stat = {
      exists: true,
      path: args.path,
      ...(await describeStats(ctx, stats)),
      blocks: stats.blocks,
      block_size: stats.blksize,
      device_type: stats.rdev,
      readable,
      writeable: files.allows(file, fs.constants.W_OK),
      executable: files.allows(file, fs.constants.X_OK),
      checksum,
      ...link,
      ...mime,
      ...flags,
    }
    return { stat: withFloats(stat, TIMES) }
  },
})

async function describeMime(ctx: ModuleContext, file: string): Promise<JsonObject> {
  const answer = await ctx.processes
    .run('file', ['--brief', '--mime', ctx.files.standIn(file)], { readOnly: true })
    .catch(() => {})
  const [, mimetype = 'unknown', charset = 'unknown'] = /^(\S+); charset=(\S+)/.exec(answer?.stdout ?? '') ?? []
  return { mimetype, charset }
}

async function describeFlags(ctx: ModuleContext, file: string): Promise<JsonObject> {
  const { version, flags } = await readFlags(ctx, file)
  return { version, attr_flags: flags, attributes: [...flags].flatMap(flag => FLAG_NAMES[flag] ?? []) }
}
