import { InputError } from '../../values/input-error.js'
import type { JsonObject } from '../../values/json.js'
import { withRulesOnDemand } from '../client/openapi.js'
import type { Write } from '../client/store.js'
import type { Cluster } from '../cluster.js'
import type { Change } from '../object/change.js'
import { differsBeyond } from '../object/compare.js'
import { hasStatus } from '../object/errors.js'
import { ownershipOf } from '../object/managed-fields.js'
import { holdsPatch } from '../object/merge/holds.js'
import { describe, type Resource, type Target } from '../object/resource.js'
import { foldStringData } from '../object/secret.js'
import { removesFinalizers } from '../object/terminating.js'
import { readPastDeletion } from '../wait/ready.js'
import { dryRunWithRead, type EarlyDryRun } from './dry-run-with-read.js'
import { briefMessage } from './explain.js'
import { lastAppliedOf, planCreate, planUpdate } from './methods.js'
import type { Adopt, Desired, MergeType, MethodOptions } from './methods.js'
import { mayRecreate, recreate, type Recreate } from './recreate.js'
import { needsPreparing, prepareAndApply } from './server-side.js'
import { withRetries, type Writer } from './writer.js'

export interface ConvergeOptions extends MethodOptions {
  /** For `merge`: the types of patch to try, in order. */
  mergeTypes?: MergeType[]
  /** Only create it if it is missing, or only update it if it is there. */
  only?: 'create' | 'update'
  recreate?: Recreate
  adopter?: (live: JsonObject) => Promise<Adopt>
  /** How long a terminating object gets to go, before it is created again. */
  goneTimeoutMs?: number
}

type Goal = Desired & ConvergeOptions

/** Custom resources refuse strategic patches. Remembering that saves a request for each later object. */
const refusesStrategic = new WeakSet<Resource>()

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
  const change = await writeIfNeeded(cluster, { ...options, target, manifest: foldStringData(manifest) })
  if (options.only !== 'update') cluster.declare(change)
  return change
}

async function writeIfNeeded(cluster: Cluster, goal: Goal): Promise<Change> {
  const { target } = goal
  if (goal.ignored?.length) {
    // A webhook may stamp every write, so only a dry run can show that there is no other reason for one.
    const { changed, before } = await write(cluster.asDryRun(), goal)
    if (!changed && before) return { target, changed, before, after: before }
  }
  const early = dryRunWithRead(cluster, target, likelyWrite(cluster, goal))
  const change = await write(cluster, goal, early).finally(() => early?.abort())
  cluster.noteConverged(change.changed)
  return change
}

async function write(cluster: Cluster, goal: Goal, early?: EarlyDryRun): Promise<Change> {
  const { target, method, query, ignored = [], only } = goal
  const change = await withRetries(cluster, target, async writer => {
    const live = await readPastDeletion(
      cluster,
      target,
      each => mayStayTerminating(cluster, goal, each),
      goal.goneTimeoutMs,
    )
    if (!live) return writer.commit(only === 'update' ? undefined : planCreate(goal), live)
    if (only === 'create') return writer.commit(undefined, live)
    return update(cluster, goal, { live, writer, early }).catch((error: unknown) =>
      recreateIfAllowed(cluster, goal, error),
    )
  })
  // A server-side apply of equal content still stores who owns it.
  const manager = method === 'server-side' ? query?.fieldManager : undefined
  if (manager && ownershipOf(change.before, manager) !== ownershipOf(change.after, manager))
    return { ...change, changed: true }
  return change.changed && ignored.length ? { ...change, changed: await differsBeyond(change, ignored) } : change
}

/** A terminating object is written to only to let it go, or by a task that could not create it again. */
function mayStayTerminating(cluster: Cluster, goal: Goal, live: JsonObject): boolean {
  const { target } = goal
  // A group with a dot may be a custom resource's, which is about to refuse a strategic patch.
  const isStrategic = mergeTypesOf(goal)[0] === 'strategic-merge' && !target.resource.group.includes('.')
  if (removesFinalizers(goal.manifest, live, { applied: lastAppliedOf(goal, live), isStrategic })) return true
  if (goal.only === 'update') cluster.warn(`${describe(target)} is being deleted, and will go.`)
  return goal.only === 'update'
}

/** Plans and sends the update. If the server refuses the first type of patch, the next is planned from the same read. */
async function update(
  cluster: Cluster,
  goal: Goal,
  { live, writer, early }: { live: JsonObject; writer: Writer; early?: EarlyDryRun },
): Promise<Change> {
  const { target, method } = goal
  const [mergeType = 'merge', ...mergeTypes] = mergeTypesOf(goal)
  const adopt = await goal.adopter?.(live)
  const planned = await withRulesOnDemand(
    () => cluster.mergeRules(target.resource),
    rules => planUpdate(goal, { live, rules, mergeType, adopt }),
  )
  if (method === 'server-side' && planned && needsPreparing(live, planned, goal))
    return prepareAndApply(cluster, target, { live, apply: planned }, goal)
  try {
    const isIdle = isHeld(cluster, planned, live) || (await early?.showsNoChange(planned, live))
    return await writer.commit(isIdle ? undefined : planned, live)
  } catch (error) {
    if (mergeTypes.length === 0 || !hasStatus(error, 415, 422)) throw error
    const next = { ...goal, mergeTypes }
    if (mergeType === 'strategic-merge' && error.status === 415) refusesStrategic.add(target.resource)
    if (mergeType === 'merge' || error.status === 415) return update(cluster, next, { live, writer })
    // A plain patch would replace lists whole, and lose the items that it does not name. That is the user's to choose.
    const quiet = cluster.asDryRun().withWarnings(() => undefined)
    if (await write(quiet, { ...next, recreate: false }).catch(() => undefined))
      error.message +=
        ". This clashes with what the patch leaves in place. Name that too, or replace whole lists with 'merge_type: merge'."
    throw error
  }
}

function isHeld(cluster: Cluster, write: Write | undefined, live: JsonObject): boolean {
  if (write?.verb !== 'patch' || write.type === 'json' || write.type === 'apply') return false
  return cluster.admitsAsBefore && holdsPatch(live, write.body, write.type)
}

function recreateIfAllowed(cluster: Cluster, goal: Goal, error: unknown): Promise<Change> {
  if (!mayRecreate(error, goal.target, goal.recreate)) throw error
  // A patch is only a part of the object, and the rest would be lost.
  if (goal.only === 'update')
    throw new InputError(
      `${describe(goal.target)}: ${briefMessage(error)}. To recreate it, give all of it with state: present.`,
    )
  // A server-side apply would be judged against the old object, so the validation needs a plain create.
  const validation = planCreate(goal.method === 'server-side' ? { ...goal, method: 'replace' } : goal)
  return recreate(cluster, goal.target, { creation: planCreate(goal), validation }, error)
}

function mergeTypesOf({ target, method, mergeTypes = ['strategic-merge', 'merge'] }: Goal): MergeType[] {
  if (method !== 'merge') return ['merge']
  const isSkipped =
    mergeTypes.length > 1 && mergeTypes[0] === 'strategic-merge' && refusesStrategic.has(target.resource)
  return isSkipped ? mergeTypes.slice(1) : mergeTypes
}

/** Only a write that does not depend on the live object can be sent with the read. */
function likelyWrite(cluster: Cluster, goal: Goal): Write | undefined {
  const dependsOnLive = goal.method === 'apply' || goal.adopter || goal.ignored?.length
  if (dependsOnLive || goal.only === 'create' || isAlwaysSent(cluster, goal) || !cluster.expectsUnchanged(goal.target))
    return undefined
  return planUpdate(goal, { live: {}, rules: () => undefined, mergeType: mergeTypesOf(goal)[0] ?? 'merge' })
}
