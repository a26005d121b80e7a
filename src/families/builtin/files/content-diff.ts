import fs from 'node:fs'
import type { Content } from '../../../machine/files/staging.js'
import type { JsonObject } from '../../../values/json.js'

/** Ansible's default for `max_diff_size`. */
const LARGEST_SHOWN = 104_448

interface Side {
  header: string
  content: Content
}

/** The diff of a whole file. A side that is binary or large is named as such, and not shown. */
export function contentDiff(before: Side | undefined, after: Side): JsonObject {
  const diff: JsonObject = {
    ...(before ? describeSide(before, 'before', 'dst') : { before: '' }),
    ...describeSide(after, 'after', 'src'),
  }
  if ('before' in diff && 'after' in diff) return diff
  // One side alone would read as if the other were empty.
  const reason = diff.src_binary || diff.dst_binary ? 'binary' : `over ${LARGEST_SHOWN} bytes`
  return { ...diff, prepared: `diff skipped: the old or the new content is ${reason}` }
}

function describeSide({ header, content }: Side, side: string, role: string): JsonObject {
  const size = Buffer.isBuffer(content) ? content.length : fs.statSync(content.file).size
  if (size > LARGEST_SHOWN) return { [`${role}_larger`]: LARGEST_SHOWN }
  const bytes = Buffer.isBuffer(content) ? content : fs.readFileSync(content.file)
  return bytes.includes(0) ? { [`${role}_binary`]: 1 } : { [`${side}_header`]: header, [side]: bytes.toString() }
}
