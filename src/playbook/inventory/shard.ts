import { createHash } from 'node:crypto'
import { InputError } from '../../values/input-error.js'

/**
 * Tells whether a host is in the shard `I/N`. That depends only on its name, so no host moves when others come or go.
 * N/N is 0/N: an Indexed Job counts from 0, and CI systems count from 1.
 */
export function shardMatcher(shard: string | undefined): (host: string) => boolean {
  if (shard === undefined) return () => true
  const [index = NaN, count = NaN] = /^(\d{1,9})\/(\d{1,9})$/.exec(shard.trim())?.slice(1).map(Number) ?? []
  if (!(count > 0 && index <= count))
    throw new InputError(`--shard ${shard} is not a share. Write I/N, such as 2/5, with I no larger than N.`)
  return host => createHash('sha256').update(host).digest().readUInt32BE() % count === index % count
}
