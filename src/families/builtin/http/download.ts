import fs from 'node:fs'
import path from 'node:path'
import { unescape } from 'node:querystring'
import { pipeline } from 'node:stream/promises'
import { checksumOf } from '../../../machine/files/checksum.js'
import type { Files } from '../../../machine/files/files.js'
import { brokenAnswer, type HttpResponse } from '../../../machine/http/client.js'
import type { ModuleContext } from '../../../module/define.js'

/** Streams an answer into a scratch file. */
export async function download(ctx: ModuleContext, { body, headers }: HttpResponse, file: string): Promise<void> {
  const megabytes = (bytes: number): string => (bytes / 2 ** 20).toFixed(1)
  const total = headers['content-length'] ? ` of ${megabytes(Number(headers['content-length']))}` : ''
  const output = fs.createWriteStream(file)
  const ticker = setInterval(() => ctx.progress(`Downloading: ${megabytes(output.bytesWritten)}${total} MiB`), 1000)
  try {
    await pipeline(body, output, { signal: ctx.signal })
  } catch (error) {
    ctx.signal.throwIfAborted()
    throw brokenAnswer(error)
  } finally {
    clearInterval(ticker)
  }
}

/** The name that an answer gets in a folder. Whatever the server says, it is one name and not a path. */
export function fileNameOf({ url, headers = {} }: { url: string; headers?: Record<string, string> }): string {
  const [, quoted, bare] = /\bfilename=(?:"([^"]*)"|([^;\s]*))/i.exec(headers['content-disposition'] ?? '') ?? []
  const names = [quoted ?? bare ?? '', unescape(URL.parse(url)?.pathname.split('/').at(-1) ?? '')]
  return names.map(name => path.basename(name)).find(name => !/^\.{0,2}$/.test(name)) ?? 'index.html'
}

/** The header that lets a server answer 304 if `dest` is new enough. */
export function unlessModified(files: Files, dest: string): Record<string, string> {
  const stats = files.stat(dest)
  return stats?.isFile() ? { 'If-Modified-Since': stats.mtime.toUTCString() } : {}
}

/** Null if there is no such file. */
export const checksumAt = async (files: Files, name: string, algorithm?: string): Promise<string | null> =>
  files.stat(name)?.isFile() && files.allows(name, fs.constants.R_OK)
    ? checksumOf({ file: files.stored(name) }, algorithm)
    : null
