import { isDeepStrictEqual } from 'node:util'
import { stringifyJson } from '../values/json.js'
import type { Cluster } from './cluster.js'
import type { Target } from './resource.js'
import { LiveStore, type Write } from './store.js'
import { readThenWrite, type Change, type Plan } from './write-path.js'

/**
 * As `readThenWrite`, but the write that `plan` is likely to choose travels alongside the read, as a dry run. The write
 * is left out if the answer is the very object that was read, `resourceVersion` and all. An object that needs no change
 * then takes one round trip. Whatever else comes of the dry run is ignored.
 */
export async function tryAlongside(cluster: Cluster, target: Target, likely: Write, plan: Plan): Promise<Change> {
  const warnings: string[] = []
  const trying = new AbortController()
  const api = cluster.api.with({ dryRun: true, signal: trying.signal, warn: message => void warnings.push(message) })
  const trial = new LiveStore(api).write(target, likely).catch(() => undefined)
  const abandon = (): void => trying.abort()
  cluster.signal.addEventListener('abort', abandon)
  try {
    return await readThenWrite(cluster, target, async live => {
      const write = await plan(live)
      if (!live || !isDeepStrictEqual(write, likely) || stringifyJson(await trial) !== stringifyJson(live)) return write
      for (const warning of warnings) cluster.warn(warning)
      return undefined
    })
  } finally {
    cluster.signal.removeEventListener('abort', abandon)
    // It may still be under way, or be waiting to try again.
    abandon()
  }
}
