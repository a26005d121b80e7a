import { isDeepStrictEqual } from 'node:util'
import { untilAborted } from '../../machine/until-aborted.js'
import { stringifyJson, type JsonObject } from '../../values/json.js'
import { LiveStore, type Write } from '../client/store.js'
import type { Cluster } from '../cluster.js'
import type { Target } from '../object/resource.js'

export interface EarlyDryRun {
  /** Whether it was of this very write, and answered with the very object that was read, `resourceVersion` and all. */
  showsNoChange(write: Write | undefined, live: JsonObject): Promise<boolean>
  /** It may still be under way, or be waiting to retry. */
  abort(): void
}

/** Sends the likely write as a dry run beside the read, so that an unchanged object takes one round trip. */
export function dryRunWithRead(cluster: Cluster, target: Target, likely: Write | undefined): EarlyDryRun | undefined {
  if (!likely) return undefined
  const warnings: string[] = []
  const request = new AbortController()
  const api = cluster.api.with({ dryRun: true, signal: request.signal, warn: message => void warnings.push(message) })
  // A failure is left for the real write to report.
  const answer = new LiveStore(api).write(target, likely).catch(() => undefined)
  return {
    async showsNoChange(write, live) {
      if (!isDeepStrictEqual(write, likely)) return false
      if (stringifyJson(await untilAborted(answer, cluster.signal)) !== stringifyJson(live)) return false
      for (const warning of warnings) cluster.warn(warning)
      return true
    },
    abort: () => request.abort(),
  }
}
