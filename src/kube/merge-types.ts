import mapValues from 'lodash/mapValues.js'
import { dig, isObject, type Json, type JsonObject } from '../values/json.js'
import type { Cluster } from './cluster.js'
import { hasStatus } from './errors.js'
import { briefMessage } from './failure.js'
import { describe, type Resource, type Target } from './resource.js'
import type { Change } from './write-path.js'

export type MergeType = 'strategic-merge' | 'merge'

/** Custom resources refuse strategic patches; remembering that saves a request for each later object. */
const plainMergeOnly = new WeakSet<Resource>()

/** Tries each type of patch until the server takes one. */
export async function withFirstAccepted(
  cluster: Cluster,
  target: Target,
  attempt: (type: MergeType) => Promise<Change>,
  [type = 'strategic-merge', ...others]: MergeType[] = ['strategic-merge', 'merge'],
): Promise<Change> {
  if (others.length === 0) return attempt(type)
  const next = (): Promise<Change> => withFirstAccepted(cluster, target, attempt, others)
  if (type === 'strategic-merge' && plainMergeOnly.has(target.resource)) return next()
  try {
    return await attempt(type)
  } catch (error) {
    if (!hasStatus(error, 415, 422, 500) || error.method === 'POST') throw error
    // A list item that lacks its merge key is answered with a 500.
    if (error.status === 500 && !error.message.includes('merge key')) throw error
    if (error.status === 415 && type === 'strategic-merge') plainMergeOnly.add(target.resource)
    // kubernetes.core falls back likewise, and playbooks rely on it to turn an env `value` into a `valueFrom`.
    const change = await next()
    if (error.status !== 415 && type === 'strategic-merge' && change.changed) {
      cluster.warn(
        `${describe(target)} could not be merged item by item, so its lists were replaced: ${briefMessage(error)}`,
      )
    }
    return change
  }
}

/** A strategic patch merges these lists by a key that may rightly repeat, as a port does for TCP and UDP. */
const REPEATABLE_KEYS = new Map([
  ['ports', ['port', 'containerPort']],
  ['env', ['name']],
])

/** The server would fold items that share a key into one, so a list that has such items is sent to be replaced. */
export const withRepeatsMarked = (manifest: JsonObject): Json => markRepeats(manifest, '')

function markRepeats(value: Json, field: string): Json {
  if (isObject(value)) return mapValues(value, (item, key) => item && markRepeats(item, key))
  if (!Array.isArray(value)) return value
  const keys = (REPEATABLE_KEYS.get(field) ?? []).flatMap(key => value.flatMap(item => dig(item, key) ?? []))
  return new Set(keys).size < keys.length ? [...value, { $patch: 'replace' }] : value.map(item => markRepeats(item, ''))
}
