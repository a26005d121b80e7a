import { isDeepStrictEqual } from 'node:util'
import { stringifyJson } from '../values/json.js'
import type { Cluster } from './cluster.js'
import type { Target } from './resource.js'
import { LiveStore, type Write } from './store.js'
import type { Plan } from './write-path.js'

/**
 * Sends the write that `plan` is likely to choose as a dry run, to travel alongside the read. The plan that this gives
 * leaves the write out if the answer is the very object that was read, `resourceVersion` and all. An object that needs
 * no change then takes one round trip. Whatever else comes of the dry run is ignored.
 */
export function tryAlongside(cluster: Cluster, target: Target, likely: Write, plan: Plan): Plan {
  const warnings: string[] = []
  const server = new LiveStore(cluster.api.with({ dryRun: true, warn: message => void warnings.push(message) }))
  const trial = server.write(target, likely).catch(() => undefined)

  return async live => {
    const [write, answer] = [await plan(live), await trial]
    if (!live || !isDeepStrictEqual(write, likely) || stringifyJson(answer) !== stringifyJson(live)) return write
    for (const warning of warnings) cluster.warn(warning)
    return undefined
  }
}
