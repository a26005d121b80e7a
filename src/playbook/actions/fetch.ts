import fs from 'node:fs'
import path from 'node:path'
import { checksumOf } from '../../machine/files/checksum.js'
import { expandHome } from '../../machine/files/expand-path.js'
import type { Files } from '../../machine/files/files.js'
import { inTurn } from '../../machine/files/locks.js'
import { isAccessible } from '../../machine/files/reader.js'
import { isOutside, makeFolders } from '../../machine/files/tree.js'
import { InputError, messageOf } from '../../values/input-error.js'
import { dictOf, type Dict } from '../../values/value.js'
import { defineAction } from './define.js'

export const fetch = defineAction({
  name: 'fetch',
  summary: "Copy a file into a folder that bears the host's name",
  notes: ['Check mode skips it, as in Ansible, but later tasks see the file that it would write.'],
  arguments: {
    src: { type: 'path', required: true, description: 'The file. It cannot be a folder.' },
    dest: { type: 'str', required: true, description: 'A folder. The file goes to dest/HOST/src.' },
    flat: { type: 'bool', default: false, description: 'Write to dest itself, or into it if it ends with a slash.' },
    fail_on_missing: { type: 'bool', default: true, description: 'Fail if src cannot be read.' },
    validate_checksum: { type: 'bool', default: true, description: 'Fail if src changes while it is copied.' },
  },
  returns: {
    dest: 'The path written.',
    file: 'The source.',
    checksum: 'The SHA-1 of the content. md5sum has its MD5.',
  },
  examples: '- fetch: {src: /etc/rancher/k3s/k3s.yaml, dest: kubeconfigs/, flat: true}',

  async run(args, call) {
    const { host, context } = call
    const { files } = context
    const { src } = args
    if (!args.dest) throw new InputError('dest is empty. Check the variable that gives it.')
    const top = expandHome(args.dest)
    const below = !args.flat ? `/${host.name}/${src}` : top.endsWith('/') ? path.basename(src) : ''
    const dest = files.resolve(top + below)
    if (!args.flat && isOutside(files.resolve(top), dest))
      throw new InputError(`${src} would be written to ${dest}, outside dest. Give src in full, or set flat: true.`)

    const problem = whyUnreadable(files, src)
    const turn = { signal: call.signal, env: context.env, warn: () => undefined }
    const transfer = (): Promise<Dict> =>
      inTurn(`file ${files.realPath(dest)}`, turn, () => copy(files, src, dest, args.validate_checksum))
    if (files.checkMode) {
      const isForecast = files.forecast && !problem && (await transfer().catch(() => undefined))
      // The real run may find a source that a skipped step makes.
      if (!isForecast && files.doubts.grade) files.doubt(dest, { inFolder: undefined })
      if (call.doubts) call.doubts.wasSkipped = true
      return dictOf({ skipped: true, msg: 'check mode not (yet) supported for this module' })
    }
    if (!problem) return transfer()
    const isFailure = args.fail_on_missing
    return dictOf({ failed: isFailure, file: src, msg: isFailure ? problem : `${problem}, not transferring, ignored` })
  },
})

function whyUnreadable(files: Files, src: string): string | undefined {
  try {
    const stats = files.stat(src)
    if (!stats) return 'the remote file does not exist'
    if (!stats.isFile()) return `${src} is ${stats.isDirectory() ? 'a directory' : 'not a regular file'}`
    return files.allows(src, fs.constants.R_OK) ? undefined : `File is not readable: ${src}`
  } catch (error) {
    return messageOf(error)
  }
}

async function copy(files: Files, src: string, dest: string, validate: boolean): Promise<Dict> {
  const old = files.stat(dest)
  if (old?.isDirectory())
    throw new InputError(`dest is an existing directory: ${dest}. Name a file, or a folder with a trailing slash.`)
  const content = { file: files.stored(src) }
  const checksum = await checksumOf(content)
  const known = { file: src, dest, checksum, md5sum: await checksumOf(content, 'md5') }
  const isReadable = old?.isFile() && files.allows(dest, fs.constants.R_OK)
  if (isReadable && checksum === (await checksumOf({ file: files.stored(dest) }))) return dictOf(known)

  const approve = async (staged: string): Promise<void> => {
    if (validate && checksum !== (await checksumOf({ file: staged })))
      throw new InputError(`checksum mismatch: ${src} changed while it was copied. Set validate_checksum: false.`)
  }
  const file = files.realPath(dest)
  if (old && !old.isFile()) throw new InputError(`${dest} is not a regular file, so it is not replaced.`)
  makeFolders(files, path.dirname(file))
  // Ansible writes in place, so it needs no right to the folder.
  await files.replace(file, content, { approve, unsafe: !isAccessible(path.dirname(file), fs.constants.W_OK) })
  return dictOf({ changed: true, ...known, remote_checksum: checksum, remote_md5sum: null })
}
