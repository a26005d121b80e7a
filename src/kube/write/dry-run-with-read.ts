import { isDeepStrictEqual } from 'node:util'
import { untilAborted } from '../../machine/until-aborted.js'
import { stringifyJson } from '../../values/json.js'
import { LiveStore, type Write } from '../client/store.js'
import type { Cluster } from '../cluster.js'
import type { Change } from '../object/change.js'
import type { Target } from '../object/resource.js'
import { readThenWrite, type Plan } from './read-then-write.js'

/**
 * As `readThenWrite`, but the write that `plan` is likely to choose travels alongside the read, as a dry run. The write
 * is left out if the answer is the very object that was read, `resourceVersion` and all. An object that needs no change
 * then takes one round trip. Whatever else comes of the dry run is ignored.
 */
export async function dryRunWithRead(cluster: Cluster, target: Target, likely: Write, plan: Plan): Promise<Change> {
  const warnings: string[] = []
  const trying = new AbortController()
  const api = cluster.api.with({ dryRun: true, signal: trying.signal, warn: message => void warnings.push(message) })
  const trial = new LiveStore(api).write(target, likely).catch(() => undefined)
  try {
    return await readThenWrite(cluster, target, async live => {
      const write = await plan(live)
      if (!live || !isDeepStrictEqual(write, likely)) return write
      if (stringifyJson(await untilAborted(trial, cluster.signal)) !== stringifyJson(live)) return write
      for (const warning of warnings) cluster.warn(warning)
      return undefined
    })
  } finally {
    // It may still be under way, or be waiting to try again.
    trying.abort()
  }
}
