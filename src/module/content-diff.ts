import fs from 'node:fs'
import type { JsonObject } from '../values/json.js'
import type { Content } from './files.js'

/** Ansible's default for `max_diff_size`. */
const LARGEST_SHOWN = 104_448

interface Side {
  header: string
  content: Content
}

/** The diff of a whole file. A side that is binary or large is named as such, and not shown. */
export function contentDiff(before: Side | undefined, after: Side): JsonObject {
  return {
    ...(before ? describeSide(before, 'before', 'dst') : { before: '' }),
    ...describeSide(after, 'after', 'src'),
  }
}

function describeSide({ header, content }: Side, side: string, role: string): JsonObject {
  const size = Buffer.isBuffer(content) ? content.length : fs.statSync(content.file).size
  if (size > LARGEST_SHOWN) return { [`${role}_larger`]: LARGEST_SHOWN }
  const bytes = Buffer.isBuffer(content) ? content : fs.readFileSync(content.file)
  return bytes.includes(0) ? { [`${role}_binary`]: 1 } : { [`${side}_header`]: header, [side]: bytes.toString() }
}
