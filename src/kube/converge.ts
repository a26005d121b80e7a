import { dig, objectAt, type JsonObject } from '../values/json.js'
import type { Cluster } from './cluster.js'
import { mergePatchBetween, withValue, without, type Path } from './edit.js'
import { hasStatus } from './errors.js'
import { asRecorded, readLastApplied, withLastApplied } from './last-applied.js'
import { madeUpPaths } from './made-up.js'
import { withRulesOnDemand } from './merge-rules.js'
import { mayRecreate, recreate, type Recreate } from './recreate.js'
import { describe, isKind, type Resource, type Target } from './resource.js'
import { retrying } from './retry.js'
import { foldStringData } from './secret.js'
import type { Write } from './store.js'
import { threeWayMerge } from './three-way.js'
import { readThenWrite, type Change } from './write-path.js'

/** Copies into a manifest the live values of the fields that a controller owns. */
export type Adopt = (manifest: JsonObject) => JsonObject

export interface ConvergeOptions {
  /** How an object that exists is updated: by a patch, by a three-way apply, or whole. */
  method: 'merge' | 'apply' | 'replace'
  /** Only create it if it is missing, or only update it if it is there. */
  only?: 'create' | 'update'
  recreate?: Recreate
  adopter?: (live: JsonObject) => Promise<Adopt>
  ignored?: Path[]
}

/** Makes one object match its manifest. */
export async function converge(
  cluster: Cluster,
  target: Target,
  manifest: JsonObject,
  options: ConvergeOptions,
): Promise<Change> {
  // A controller that writes status can foil the deletion's precondition; all is then decided again from a fresh read.
  const change = await retrying(
    () => updateOrRecreate(cluster, target, manifest, options),
    error =>
      hasStatus(error, 409) &&
      mayRecreate(target, options.recreate) &&
      /Precondition failed|might have been modified/.test(error.message),
    cluster.signal,
  )
  const { before, after } = change
  return cluster.dryRun && after ? { ...change, madeUp: madeUpPaths(manifest, before, after) } : change
}

async function updateOrRecreate(
  cluster: Cluster,
  target: Target,
  given: JsonObject,
  options: ConvergeOptions,
): Promise<Change> {
  const manifest = foldStringData(given)
  const fresh = options.method === 'apply' ? withLastApplied(manifest, manifest) : manifest
  const creation: Write = { verb: 'create', body: withValue(fresh, ['metadata', 'resourceVersion'], undefined) }

  const attempt = (type: 'strategic-merge' | 'merge'): Promise<Change> =>
    readThenWrite(
      cluster,
      target,
      async live => {
        if (!live) return options.only === 'update' ? undefined : creation
        if (options.only === 'create') return undefined
        warnIfTerminating(cluster, target, manifest, live)
        const theirs = await options.adopter?.(live)
        const adopt: Adopt = object => keepAggregatedRules(target, theirs?.(object) ?? object, live)
        if (options.method === 'apply') return applyPatch(cluster, target, manifest, live, adopt)
        const body = adopt(manifest)
        return options.method === 'replace' ? { verb: 'replace', body } : { verb: 'patch', type, body }
      },
      options.ignored,
    )

  try {
    return await (options.method === 'merge' ? strategicOrPlain(cluster, target, attempt) : attempt('merge'))
  } catch (error) {
    if (!hasStatus(error, 422) || !mayRecreate(target, options.recreate)) throw error
    return recreate(cluster, target, creation, error)
  }
}

/** Custom resources refuse strategic patches; remembering that saves a request for each later object. */
const plainMergeOnly = new WeakSet<Resource>()

async function strategicOrPlain(
  cluster: Cluster,
  target: Target,
  attempt: (type: 'strategic-merge' | 'merge') => Promise<Change>,
): Promise<Change> {
  if (plainMergeOnly.has(target.resource)) return attempt('merge')
  try {
    return await attempt('strategic-merge')
  } catch (error) {
    if (!hasStatus(error, 415, 422)) throw error
    if (error.status === 415) plainMergeOnly.add(target.resource)
    // kubernetes.core falls back likewise, and playbooks rely on it to turn an env `value` into a `valueFrom`.
    const change = await attempt('merge')
    if (error.status === 422 && change.changed) {
      cluster.warn(`${describe(target)} could not be merged item by item, so its lists were replaced: ${error.message}`)
    }
    return change
  }
}

/** What a manifest exported from a cluster carries, and an apply must neither set nor remove. */
export const SERVER_METADATA: Path[] = [
  'uid',
  'resourceVersion',
  'generation',
  'creationTimestamp',
  'selfLink',
  'managedFields',
].map(key => ['metadata', key])

async function applyPatch(
  cluster: Cluster,
  target: Target,
  manifest: JsonObject,
  live: JsonObject,
  adopt: Adopt,
): Promise<Write | undefined> {
  const theirs = [...SERVER_METADATA, ...(target.resource.subresources.includes('status') ? [['status']] : [])]
  const side = (object: JsonObject): JsonObject => adopt(without(asRecorded(object), theirs))
  const sides = {
    last: without(side(readLastApplied(live)), [['metadata', 'namespace']]),
    desired: side(manifest),
    live,
  }
  const merged = await withRulesOnDemand(
    () => cluster.mergeRules(target.resource),
    rules => threeWayMerge(sides, rules),
  )
  const patch = mergePatchBetween(live, withLastApplied(merged, manifest))
  if (Object.keys(patch).length === 0) return undefined
  const version = dig(manifest, 'metadata', 'resourceVersion')
  return { verb: 'patch', type: 'merge', body: withValue(patch, ['metadata', 'resourceVersion'], version) }
}

/** The control plane writes the rules of an aggregated role; the customary `rules: []` must not wipe them. */
function keepAggregatedRules({ resource }: Target, manifest: JsonObject, live: JsonObject): JsonObject {
  const aggregated = isKind(resource, 'rbac.authorization.k8s.io', 'ClusterRole') && manifest.aggregationRule
  return aggregated ? withValue(manifest, ['rules'], live.rules) : manifest
}

function warnIfTerminating(cluster: Cluster, target: Target, manifest: JsonObject, live: JsonObject): void {
  if (dig(live, 'metadata', 'deletionTimestamp') && !('finalizers' in objectAt(manifest, 'metadata'))) {
    cluster.warn(`${describe(target)} is being deleted, and will go. Run this again once it has gone.`)
  }
}

/** Deletes one object. Asking again for a deletion that is under way changes nothing, unless it hurries it. */
export async function remove(cluster: Cluster, target: Target, options: JsonObject = {}): Promise<Change> {
  const plan = (live: JsonObject | undefined): Write | undefined => {
    const grace = Number(dig(live, 'metadata', 'deletionGracePeriodSeconds') ?? 0)
    const underWay =
      dig(live, 'metadata', 'deletionTimestamp') && !(Number(options.gracePeriodSeconds ?? grace) < grace)
    return live && !underWay ? { verb: 'delete', body: options } : undefined
  }
  return readThenWrite(cluster, target, plan)
}
