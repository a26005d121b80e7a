import { getHashes } from 'node:crypto'
import path from 'node:path'
import { setAttributes, writeFile } from '../../../src/families/builtin/files/attributes.js'
import { describePath } from '../../../src/families/builtin/files/facts.js'
import { HTTP_ARGUMENTS, httpOptions } from '../../../src/families/builtin/http/arguments.js'
import { checksumAt, download, fileNameOf, unlessModified } from '../../../src/families/builtin/http/download.js'
import { checksumOf } from '../../../src/machine/files/checksum.js'
import { withScratchFolder } from '../../../src/machine/files/scratch.js'
import { joinPath } from '../../../src/machine/files/tree.js'
import { fetchText, openUrl, statusMessage, type HttpResponse } from '../../../src/machine/http/client.js'
import { withoutPassword } from '../../../src/machine/http/url-login.js'
import { defineModule, type ModuleContext, type ModuleResult } from '../../../src/module/define.js'
import { ModuleFailure, detailsOf } from '../../../src/module/failure.js'
import { FILE_ATTRIBUTE_ARGUMENTS, FILE_WRITE_ARGUMENTS } from '../../../src/module/file-arguments.js'
import type { ArgumentSchema, Arguments } from '../../../src/module/schema.js'
import { InputError } from '../../../src/values/input-error.js'

const ARGUMENTS = {
  ...HTTP_ARGUMENTS,
  dest: { type: 'path', required: true, description: 'A file, or a folder to put the file in.' },
  checksum: {
    type: 'str',
    description: 'Such as sha256:DIGEST, or sha256:URL for a list of digests. If dest has it, nothing is downloaded.',
  },
  timeout: { type: 'int', default: 10, description: 'Seconds that the server may stay silent.' },
  url_username: { type: 'str', aliases: ['username'], description: 'For Basic or Digest authentication.' },
  url_password: { type: 'str', aliases: ['password'], secret: true, description: 'Their password.' },
  tmp_dest: { type: 'path', description: 'The folder that holds the download until it is complete.' },
  backup: FILE_WRITE_ARGUMENTS.backup,
  ...FILE_ATTRIBUTE_ARGUMENTS,
} as const satisfies ArgumentSchema

type GetUrlArguments = Arguments<typeof ARGUMENTS>

interface Checksum {
  algorithm: string
  digest: string
}

export default defineModule({
  name: 'get_url',
  summary: 'Download a file',
  notes: [
    'dest is replaced only by a complete download with the right checksum.',
    'Check mode downloads the file if it needs that to tell whether dest would change.',
  ],
  arguments: ARGUMENTS,
  supportsCheckMode: true,
  returns: {
    dest: 'The path of the file. Its mode, owner, group and size come with it.',
    checksum_src: 'The SHA-1 of the download.',
    checksum_dest: 'The SHA-1 of what was there before.',
    status_code: 'The HTTP status.',
  },
  examples: `
- get_url:
    url: https://example.com/operator-1.4.yaml
    dest: build/
    checksum: sha256:https://example.com/SHA256SUMS`,

  async run(args, ctx) {
    await ctx.awaitControllers()
    const start = performance.now()
    const result = await fetchFile(ctx, args).catch((error: unknown): ModuleResult => {
      if (!(error instanceof InputError) || ctx.signal.aborted) throw error
      return { failed: true, msg: error.message, ...detailsOf(error) }
    })
    const { dest = args.dest } = result as { dest?: string }
    const elapsed = Math.floor((performance.now() - start) / 1000)
    return { url: withoutPassword(args.url), dest, elapsed, ...result, ...(await describePath(ctx, dest)) }
  },
})

async function fetchFile(ctx: ModuleContext, args: GetUrlArguments): Promise<ModuleResult> {
  const { files } = ctx
  const { dest, force } = args
  const wanted = args.checksum ? await readChecksum(ctx, args.checksum, args) : undefined
  if (wanted && !force && wanted.digest === (await checksumAt(files, dest, wanted.algorithm))) {
    const changed = await setAttributes(ctx, dest, args)
    const msg = `file already exists${changed ? ' but file attributes changed' : ''}`
    return { changed, msg, checksum_src: null, checksum_dest: null }
  }

  const isWouldBe = ctx.checkMode && !files.stat(dest)
  const headers = { ...(!force && !wanted && unlessModified(files, dest)), ...args.headers }
  const response = await openUrl(args.url, { ...httpOptions(ctx, args), headers })
  const answer = { msg: statusMessage(response), status_code: response.status }
  try {
    if (response.status === 304) return { ...answer, changed: await setAttributes(ctx, dest, args) }
    if (response.status !== 200) return { ...answer, failed: true, msg: 'Request failed', response: answer.msg }
    if (isWouldBe && !wanted) {
      files.expect(dest)
      await setAttributes(ctx, dest, args)
      return { ...answer, changed: true, checksum_src: null, checksum_dest: null }
    }
    const scratch = args.tmp_dest && !ctx.checkMode ? files.locate(args.tmp_dest) : undefined
    return {
      ...answer,
      ...(await withScratchFolder(folder => store(ctx, response, `${folder}/download`, wanted, args), scratch)),
    }
  } finally {
    response.body.destroy()
  }
}

async function store(
  ctx: ModuleContext,
  response: HttpResponse,
  file: string,
  wanted: Checksum | undefined,
  args: GetUrlArguments,
): Promise<ModuleResult> {
  const { files } = ctx
  const dest = files.stat(args.dest)?.isDirectory() ? joinPath(args.dest, fileNameOf(response)) : args.dest
  const folder = dest.endsWith('/') ? dest : path.dirname(dest)
  // In check mode, the folder may be one that an earlier task only would have created.
  if (!ctx.checkMode && !files.stat(folder)) throw new InputError(`Destination ${folder} does not exist`)
  await download(ctx, response, file)
  const facts = {
    dest,
    src: file,
    checksum_src: await checksumOf({ file }),
    checksum_dest: await checksumAt(files, dest),
  }
  const digest = wanted && (await checksumOf({ file }, wanted.algorithm))
  if (digest !== wanted?.digest)
    throw new ModuleFailure(`The checksum for ${dest} did not match ${wanted?.digest}; it was ${digest}.`, facts)

  const md5sum = await checksumOf({ file }, 'md5')
  if (facts.checksum_src === facts.checksum_dest)
    return { ...facts, md5sum, changed: await setAttributes(ctx, dest, args) }
  const { backupFile } = await writeFile(ctx, dest, { file }, args)
  return { ...facts, md5sum, changed: true, backup_file: backupFile }
}

async function readChecksum(ctx: ModuleContext, text: string, args: GetUrlArguments): Promise<Checksum> {
  const [, name, value] = /^([^:]*):(.*)$/s.exec(text) ?? []
  if (name === undefined || value === undefined)
    throw new InputError('The checksum parameter has to be in format <algorithm>:<checksum>')
  const algorithm = name.toLowerCase().replace('_', '-')
  if (!getHashes().includes(algorithm)) throw new InputError(`There is no checksum algorithm '${name}'. Try sha256.`)
  const written = /^(https?|ftp|file):/.test(value) ? await lookUpDigest(ctx, value, args) : value
  const digest = written.replace(/\W/g, '').toLowerCase()
  if (!/^[\da-f]+$/.test(digest)) throw new InputError('The checksum format is invalid')
  return { algorithm, digest }
}

/** The list is as sha256sum or BSD's sha256 prints one, or a lone digest. */
async function lookUpDigest(ctx: ModuleContext, url: string, args: GetUrlArguments): Promise<string> {
  const list = (await fetchText(url, httpOptions(ctx, args))).trim()
  if (/^\S+$/.test(list)) return list
  const name = fileNameOf({ url: args.url })
  for (const line of list.split(/\s*\n/)) {
    const entry =
      /^\w+ ?\((?<file>.+)\) ?= (?<digest>[\w.]+)$/.exec(line) ?? /^(?<digest>[\w.]+)\s+\*?(?<file>.+)$/.exec(line)
    const { file = '', digest = '' } = entry?.groups ?? {}
    if (file === name || file.replace(/^[./]+/, '') === name) return digest
  }
  throw new InputError(`Unable to find a checksum for file '${name}' in '${withoutPassword(url)}'`)
}
