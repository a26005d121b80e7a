import fs from 'node:fs'
import { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import tar from 'tar-stream'
import type { Content, Ownership } from '../../../machine/files/staging.js'
import { InputError, reasonOf } from '../../../values/input-error.js'

/** A file, a symbolic link or, with neither `content` nor `link`, a folder. */
export interface Entry extends Ownership {
  /** Absolute. */
  path: string
  content?: Content
  link?: string
}

/** tar-stream cuts a larger one short, and OpenShift's users all have one. */
const LARGEST_PLAIN_ID = 0o777777

/** A tar archive, to be unpacked at `/`. Files are read only as fast as it is. */
export function pack(entries: Entry[]): Readable {
  const archive = tar.pack()
  const fill = async (): Promise<void> => {
    for (const entry of entries) await add(archive, entry)
    archive.finalize()
  }
  fill().catch((error: Error) => archive.destroy(error))
  return Readable.from(archive, { objectMode: false })
}

async function add(archive: tar.Pack, { path, content, link, mode, uid, gid }: Entry): Promise<void> {
  const pax = Math.max(uid, gid) > LARGEST_PLAIN_ID ? { pax: { uid: String(uid), gid: String(gid) } } : {}
  const header = { name: path.slice(1), mode: mode & 0o7777, uid, gid, ...pax }
  if (!content || Buffer.isBuffer(content)) {
    const type = content ? 'file' : link ? 'symlink' : 'directory'
    return new Promise((resolve, reject) =>
      archive.entry({ ...header, type, linkname: link }, content ?? '', error => (error ? reject(error) : resolve())),
    )
  }
  try {
    const { size } = fs.statSync(content.file)
    await pipeline(fs.createReadStream(content.file), archive.entry({ ...header, size }))
  } catch (error) {
    throw new InputError(`Cannot send ${content.file}: ${reasonOf(error)}.`)
  }
}
