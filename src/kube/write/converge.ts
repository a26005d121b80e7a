import { InputError } from '../../values/input-error.js'
import { mergePatchBetween, withValue, without, withoutNulls, type Path } from '../../values/json-edit.js'
import { dig, type JsonObject } from '../../values/json.js'
import { withRulesOnDemand } from '../client/openapi.js'
import { retrying } from '../client/retry.js'
import type { Write } from '../client/store.js'
import type { Cluster } from '../cluster.js'
import type { Change } from '../object/change.js'
import { differsBeyond } from '../object/compare.js'
import { keepAggregatedRules, keepFilledIn, spareTheirAnnotations } from '../object/controller-fields.js'
import { hasStatus } from '../object/errors.js'
import { withoutFields } from '../object/field-paths.js'
import { asRecorded, readLastApplied, withLastApplied } from '../object/last-applied.js'
import { appliedAlone, belongsToOthers, ownershipOf } from '../object/managed-fields.js'
import { threeWayMerge } from '../object/merge/three-way.js'
import { VERSION, describe, isTerminating, type Target } from '../object/resource.js'
import { foldStringData } from '../object/secret.js'
import { SERVER_METADATA, unwritableStatus } from '../object/server-fields.js'
import { removesFinalizers, type Sending } from '../object/terminating.js'
import { dryRunWithRead } from './dry-run-with-read.js'
import { briefMessage } from './explain.js'
import { withFirstAccepted, type MergeType } from './merge-types.js'
import { readThenWrite, type Plan } from './read-then-write.js'
import { mayRecreate, recreate, type Recreate } from './recreate.js'
import { needsPreparing, prepareAndApply, serverSideApply } from './server-side.js'
import { strategicPatch } from './strategic-patch.js'

/** Copies into a manifest the live values of the fields that a controller owns. */
export type Adopt = (manifest: JsonObject) => JsonObject

export interface ConvergeOptions {
  /** How an object that exists is updated: by a patch, by a three-way apply, by the server's own apply, or whole. */
  method: 'merge' | 'apply' | 'server-side' | 'replace'
  mergeTypes?: MergeType[]
  forceConflicts?: boolean
  /** Goes with each write: `fieldManager`, `fieldValidation`. */
  query?: Record<string, string>
  /** Only create it if it is missing, or only update it if it is there. */
  only?: 'create' | 'update'
  recreate?: Recreate
  adopter?: (live: JsonObject) => Promise<Adopt>
  /** Fields that keep their live values, and whose movement is no reason to write. */
  ignored?: Path[]
  /** For an apply whose caller keeps its own record: the manifests applied before. No annotation is read or written. */
  earlier?: JsonObject[]
  /** How long an object that is being deleted gets to go, before it is made again. */
  goneTimeoutMs?: number
}

/**
 * Replacing an object with itself stores it afresh: under a new encryption key, or in a CRD's new storage version.
 * A dry run cannot show whether that is due.
 */
export const isAlwaysSent = (cluster: Cluster, { method }: ConvergeOptions): boolean =>
  method === 'replace' && !cluster.dryRun

/** Makes one object match its manifest. */
export async function converge(
  cluster: Cluster,
  target: Target,
  manifest: JsonObject,
  options: ConvergeOptions,
): Promise<Change> {
  const { ignored = [] } = options
  if (ignored.length) {
    // A webhook may stamp every write, so only a trial can show that there is no other reason for one.
    const trial = await updateOrRecreate(cluster.asDryRun(), target, manifest, options)
    if (!trial.changed && trial.before) return { target, changed: false, before: trial.before, after: trial.before }
  }
  // A controller that writes status can foil the deletion's precondition; all is then decided again from a fresh read.
  const change = await retrying(
    () => updateOrRecreate(cluster, target, manifest, options),
    error =>
      hasStatus(error, 409) &&
      mayRecreate(target, options.recreate) &&
      /Precondition failed|might have been modified/.test(error.message),
    cluster.signal,
  )
  cluster.noteConverged(change.changed)
  return change
}

async function updateOrRecreate(
  cluster: Cluster,
  target: Target,
  given: JsonObject,
  options: ConvergeOptions,
): Promise<Change> {
  const { method, query, ignored = [], earlier } = options
  const manifest = foldStringData(given)
  const recorded = withoutFields(manifest, ignored)
  const isNoted = method === 'apply' && !earlier
  const fresh = withValue(isNoted ? withLastApplied(manifest, recorded) : manifest, VERSION, undefined)
  // To a patch a null means absent. A create would store it as an empty value, for the next run to remove.
  const initial = method === 'merge' || method === 'apply' ? withoutNulls(fresh) : fresh
  const plainCreation: Write = { verb: 'create', body: initial, query }
  const creation = method === 'server-side' && target.name ? serverSideApply(target, fresh, options) : plainCreation

  const plan = async (live: JsonObject | undefined, type: MergeType): Promise<Write | undefined> => {
    if (!live) return options.only === 'update' ? undefined : creation
    if (options.only === 'create') return undefined
    const theirs = await options.adopter?.(live)
    const adopt: Adopt = object => keepAggregatedRules(target.resource, theirs?.(object) ?? object, live)
    const body = keepIgnored(manifest, live, options)
    if (method === 'server-side') return serverSideApply(target, adopt(body), options)
    if (method === 'replace') return { verb: 'replace', body: keepFilledIn(target.resource, adopt(body), live), query }
    if (method === 'merge') {
      const patch = spareTheirAnnotations(adopt(body), live)
      const sent =
        type === 'merge'
          ? { type, body: patch }
          : await strategicPatch(patch, live, () => cluster.mergeRules(target.resource))
      return sent && { verb: 'patch', ...sent, query }
    }
    const patch = await applyPatch(cluster, target, { manifest: body, recorded, live }, options, adopt)
    return patch && { verb: 'patch', type: 'merge', body: patch, query }
  }
  const sending = (live: JsonObject, type: MergeType): Sending => ({
    applied: isNoted
      ? readLastApplied(live)
      : method === 'server-side'
        ? appliedAlone(live, query?.fieldManager, manifest)
        : undefined,
    // A group with a dot may be a custom resource's, which is about to refuse this type of patch.
    isStrategic: type === 'strategic-merge' && !target.resource.group.includes('.'),
  })
  // Otherwise the write turns on the live object.
  const isForeseeable = method !== 'apply' && !options.adopter && ignored.length === 0
  const mayBeLeftOut = isForeseeable && !isAlwaysSent(cluster, options)
  const attempt = async (type: MergeType, on = cluster): Promise<Change> => {
    let deferred: Write | undefined
    const usual: Plan = async live => {
      if (live && isTerminating(live) && !removesFinalizers(manifest, live, sending(live, type))) {
        if (options.only !== 'update') return { verb: 'await deletion', timeoutMs: options.goneTimeoutMs }
        cluster.warn(`${describe(target)} is being deleted, and will go.`)
      }
      const write = await plan(live, type)
      deferred = method === 'server-side' && live && write && needsPreparing(live, write, options) ? write : undefined
      return deferred ? undefined : write
    }
    const likely = mayBeLeftOut && on.expectsSettled(target) ? await plan({}, type) : undefined
    const first = await (likely ? dryRunWithRead(on, target, likely, usual) : readThenWrite(on, target, usual))
    const change =
      deferred && first.after
        ? await prepareAndApply(on, target, { live: first.after, apply: deferred }, options)
        : first
    const { before, after } = change
    const manager = method === 'server-side' ? query?.fieldManager : undefined
    // A server-side apply of equal content still stores who owns it.
    if (manager && ownershipOf(before, manager) !== ownershipOf(after, manager)) return { ...change, changed: true }
    return change.changed && ignored.length ? { ...change, changed: await differsBeyond(change, ignored) } : change
  }

  try {
    return await (method === 'merge'
      ? withFirstAccepted(cluster, target, attempt, options.mergeTypes)
      : attempt('merge'))
  } catch (error) {
    if (!hasStatus(error, 422) || !mayRecreate(target, options.recreate)) throw error
    // A patch is only a part of the object, and the rest would be lost.
    if (options.only === 'update')
      throw new InputError(
        `${describe(target)}: ${briefMessage(error)}. To recreate it, give all of it with state: present.`,
      )
    return recreate(cluster, target, { creation, trial: plainCreation }, error)
  }
}

function keepIgnored(
  manifest: JsonObject,
  live: JsonObject,
  { method, query, ignored = [] }: ConvergeOptions,
): JsonObject {
  // Applying even the live value would claim a share in the field, and block its owner's next apply.
  const isLeftOut = (path: Path): boolean =>
    method === 'server-side' && !/^\d+$/.test(String(path.at(-1))) && belongsToOthers(live, path, query?.fieldManager)
  // A replacement drops what it leaves out, so there the live value is added as well.
  const isAtStake = (path: Path): boolean =>
    dig(manifest, ...path) !== undefined || (method === 'replace' && !path.some(key => /^\d+$/.test(String(key))))
  return ignored
    .filter(path => isAtStake(path) && dig(live, ...path) !== undefined)
    .reduce((kept, path) => withValue(kept, path, isLeftOut(path) ? undefined : dig(live, ...path)), manifest)
}

async function applyPatch(
  cluster: Cluster,
  target: Target,
  { manifest, recorded, live }: Record<'manifest' | 'recorded' | 'live', JsonObject>,
  { ignored = [], earlier }: ConvergeOptions,
  adopt: Adopt,
): Promise<JsonObject | undefined> {
  const theirs = [...SERVER_METADATA, ...unwritableStatus(target)]
  const side = (object: JsonObject): JsonObject => adopt(without(asRecorded(object), theirs))
  const lasts = (earlier?.length ? earlier.map(foldStringData) : [earlier ? {} : readLastApplied(live)]).map(last =>
    without(side(withoutFields(last, ignored)), [['metadata', 'namespace']]),
  )
  const desired = side(manifest)
  const merged = await withRulesOnDemand(
    () => cluster.mergeRules(target.resource),
    rules => lasts.reduce((sum, last) => threeWayMerge({ last, desired, live: sum }, rules), live),
  )
  const patch = mergePatchBetween(live, earlier ? merged : withLastApplied(merged, recorded))
  return Object.keys(patch).length ? withValue(patch, VERSION, dig(manifest, ...VERSION)) : undefined
}
