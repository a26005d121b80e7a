import { isDeepStrictEqual } from 'node:util'
import isEmpty from 'lodash/isEmpty.js'
import { mergePatchBetween, withValue, without, type Path } from '../../values/json-edit.js'
import { dig, objectAt, objectsAt, textAt, type JsonObject } from '../../values/json.js'
import { withRulesOnDemand } from '../client/openapi.js'
import type { Write } from '../client/store.js'
import type { Cluster } from '../cluster.js'
import { builtInShape } from '../object/built-in-rules.js'
import type { Change } from '../object/change.js'
import { isAggregatedRole } from '../object/controller-fields.js'
import { ApiError, hasStatus } from '../object/errors.js'
import { MANAGED, appliedAlone, ownershipOf } from '../object/managed-fields.js'
import { threeWayMerge } from '../object/merge/three-way.js'
import { VERSION, type Target } from '../object/resource.js'
import { SERVER_METADATA } from '../object/server-fields.js'
import { withHandover } from './field-handover.js'
import { readThenWrite, type Planner } from './read-then-write.js'

interface Options {
  query?: Record<string, string>
  forceConflicts?: boolean
  ignored?: Path[]
}

/** Patches go under this name, whose entry is then removed. Under the applier's own they would conflict with its applies. */
const TEMPORARY_MANAGER = 'trueup-before-apply'

export function serverSideApply(target: Target, manifest: JsonObject, { query, forceConflicts }: Options): Write {
  const theirs = [...SERVER_METADATA, ...(isAggregatedRole(target.resource, manifest) ? [['rules']] : [])]
  // An empty map would be claimed whole, lost to the controller that adds a key, and claimed again on the next run.
  const empty = ['labels', 'annotations'].map(key => ['metadata', key]).filter(path => isEmpty(dig(manifest, ...path)))
  const body = withValue(without(manifest, [...theirs, ...empty]), VERSION, dig(manifest, ...VERSION))
  return { verb: 'patch', type: 'apply', body, query: { ...query, ...(forceConflicts && { force: 'true' }) } }
}

/** The server's apply removes only what its manager alone owns. Whether something else has to go for this one. */
export function needsPreparing(live: JsonObject, apply: Write, options: Options): boolean {
  return (
    handedOver(live, apply, options) !== live || isObstructed(live, apply) || withoutTemporaryManager(live) !== live
  )
}

/** Takes over from a client-side apply, removes what stands in the way, and applies. */
export async function prepareAndApply(
  cluster: Cluster,
  target: Target,
  { live, apply }: { live: JsonObject; apply: Write },
  options: Options,
): Promise<Change> {
  const dryRun = (plan: Planner): Promise<Change> =>
    readThenWrite(
      cluster.asDryRun().withWarnings(() => undefined),
      target,
      plan,
    )
  const clear: Planner = async now => {
    if (!now) return undefined
    const sides = sidesOf(handedOver(now, apply, options), apply)
    const merged = await withRulesOnDemand(
      () => cluster.mergeRules(target.resource),
      rules => threeWayMerge(sides, rules),
    )
    return patchBetween(now, merged)
  }

  // A conflict must stop the task before anything is written. The server reports it ahead of an invalid outcome.
  const outcome = await dryRun(() => apply).catch((error: unknown) => {
    if (hasStatus(error, 422)) return error
    throw error
  })
  const isRefused = outcome instanceof ApiError
  const needsClearing = isRefused || isObstructed(handedOver(live, apply, options), apply)
  const mayClear = needsClearing && sparesOtherAppliers(await dryRun(clear), options)
  if (isRefused && !mayClear) throw outcome

  // The first dry run has checked the manifest's own precondition, which the first write outdates.
  const unconditional: Write = { ...apply, body: withValue(objectAt(apply.body), VERSION, undefined) }
  const plans: Planner[] = [
    now => now && patchBetween(now, handedOver(now, apply, options)),
    ...(mayClear ? [clear] : []),
    () => unconditional,
    now => now && patchBetween(now, withoutTemporaryManager(now)),
  ]
  const changes: Change[] = []
  for (const plan of plans) changes.push(await readThenWrite(cluster, target, plan))
  const changed = changes.some(each => each.changed)
  return cluster.withAllocatedPaths({ target, changed, before: live, after: changes.at(-1)?.after })
}

/** What another manager has applied is in the way on purpose, so only force may remove it. */
function sparesOtherAppliers({ before, after }: Change, { query, forceConflicts = false }: Options): boolean {
  const others = objectsAt(before, ...MANAGED)
    .flatMap(entry => textAt(entry, 'manager') ?? [])
    .filter(name => name !== query?.fieldManager)
  return forceConflicts || others.every(name => ownershipOf(before, name) === ownershipOf(after, name))
}

const handedOver = (live: JsonObject, { body }: Write, { query, ignored = [] }: Options): JsonObject =>
  withHandover(live, objectAt(body), query?.fieldManager, ignored)

function sidesOf(live: JsonObject, { body, query }: Write): Record<'last' | 'desired' | 'live', JsonObject> {
  const desired = withValue(objectAt(body), VERSION, undefined)
  return { last: appliedAlone(live, query?.fieldManager, desired), desired, live }
}

/** Whether a field that the manager does not own must give way, as a defaulted `rollingUpdate` does to `Recreate`. */
function isObstructed(live: JsonObject, apply: Write): boolean {
  const { kind, rules } = builtInShape(live)
  if (!kind) return false
  const sides = sidesOf(live, apply)
  return !isDeepStrictEqual(threeWayMerge(sides, rules), threeWayMerge(sides, rules, { displaces: false }))
}

function withoutTemporaryManager(live: JsonObject): JsonObject {
  const entries = objectsAt(live, ...MANAGED)
  const kept = entries.filter(({ manager }) => manager !== TEMPORARY_MANAGER)
  return kept.length < entries.length ? withValue(live, MANAGED, kept) : live
}

function patchBetween(live: JsonObject, next: JsonObject): Write | undefined {
  const body = mergePatchBetween(live, next)
  return isEmpty(body) ? undefined : { verb: 'patch', type: 'merge', body, query: { fieldManager: TEMPORARY_MANAGER } }
}
