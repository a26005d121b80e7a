import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { checksumOf } from '../../../machine/files/checksum.js'
import type { Target } from '../../../remote/target.js'
import { parseBoolean } from '../../../values/text.js'
import type { Dict } from '../../../values/value.js'
import { foldersFor } from '../../lookups/define.js'
import { findIn, statOf } from '../../paths.js'
import { isVault } from '../../vault.js'
import type { TaskCall } from '../task/task-call.js'
import { runOnTarget } from './module.js'

const ATTRIBUTES = /^(mode|owner|group|se(user|role|type|level)|attr(ibutes)?|unsafe_writes)$/
const ONLY_FOR_A_WRITE = /^(src|content|dest|backup|validate|directory_mode|follow|local_follow|force|decrypt)$/

/**
 * `copy` in one round trip, where the target has the content already and only the attributes are left to the file module.
 * Undefined in any other case, which is then for Ansible's action.
 */
export async function copyIfPresent(call: TaskCall, target: Target, args: Dict): Promise<Dict | undefined> {
  const dest = args.get('dest')
  const isPlain =
    [...args.keys()].every(key => ATTRIBUTES.test(String(key)) || ONLY_FOR_A_WRITE.test(String(key))) &&
    args.get('mode') !== 'preserve' &&
    parseBoolean(args.get('force') ?? true) === true &&
    args.has('src') !== args.has('content')
  const checksum = isPlain && typeof dest === 'string' && (await checksumOfSource(call, args))
  if (!checksum) return undefined
  const src = args.get('src')
  const file = dest.endsWith('/') && typeof src === 'string' ? dest + path.basename(src) : dest
  const attributes: Dict = new Map([...args].filter(([key]) => ATTRIBUTES.test(String(key))))
  const result = await runOnTarget(call, target, 'file', attributes.set('dest', file).set('state', 'file'), {
    file,
    checksum,
  })
  return result?.has('path') ? result.set('checksum', checksum).set('dest', result.get('path') ?? file) : result
}

async function checksumOfSource({ context }: TaskCall, args: Dict): Promise<string | undefined> {
  const [src, content] = [args.get('src'), args.get('content')]
  if (typeof content === 'string') return createHash('sha1').update(content).digest('hex')
  const file = typeof src === 'string' && findIn(foldersFor(context.searchPath(), 'files'), src)
  if (!file || !statOf(file)?.isFile()) return undefined
  const head = Buffer.alloc(64)
  const descriptor = fs.openSync(file, 'r')
  fs.readSync(descriptor, head)
  fs.closeSync(descriptor)
  return isVault(head.toString()) ? undefined : checksumOf({ file })
}
