import { createHash } from 'node:crypto'
import fs from 'node:fs'
import type { Content } from './staging.js'

export async function checksumOf(content: Content, algorithm = 'sha1'): Promise<string> {
  const hash = createHash(algorithm)
  for await (const chunk of Buffer.isBuffer(content) ? [content] : fs.createReadStream(content.file)) hash.update(chunk)
  return hash.digest('hex')
}
