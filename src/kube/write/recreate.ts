import { InputError, messageOf } from '../../values/input-error.js'
import { objectAt, type JsonObject } from '../../values/json.js'
import { LiveStore, honoursDryRun, type Write } from '../client/store.js'
import type { Cluster } from '../cluster.js'
import type { Change } from '../object/change.js'
import { hasStatus, isAlreadyExists, type ApiError } from '../object/errors.js'
import { describe, isTerminating, uidOf, versionOf, type Target } from '../object/resource.js'
import { GONE_TIMEOUT_MS } from '../wait/ready.js'
import { waitForObject } from '../wait/until.js'
import { awaitController, planDependents } from './dependents.js'
import { readThenWrite } from './read-then-write.js'
import { Retry } from './writer.js'

/** True for any kind that holds no data, or the kinds by name. */
export type Recreate = boolean | string[]

/** Deleting one of these deletes data or other objects, so each must be named. */
export const PRECIOUS = [
  'Namespace',
  'Project',
  'CustomResourceDefinition',
  'PersistentVolumeClaim',
  'PersistentVolume',
]
const CONSEQUENCES: Record<string, string> = { Job: ' It runs again.', Service: ' Its address may change.' }

/** Whether the server refused an update as invalid, and the user lets the object be recreated instead. */
export function mayRecreate(error: unknown, { resource }: Target, allowed: Recreate = false): error is ApiError {
  if (!hasStatus(error, 422) || !honoursDryRun(resource)) return false
  if (!Array.isArray(allowed)) return allowed && !PRECIOUS.includes(resource.kind)
  const names = [resource.kind.toLowerCase(), resource.plural, ...resource.aliases]
  return allowed.some(name => names.includes(name.toLowerCase()))
}

/** Deletes and creates an object whose update was refused, once the server has found the replacement valid. */
export async function recreate(
  cluster: Cluster,
  target: Target,
  { creation, validation }: Record<'creation' | 'validation', Write>,
  refusal: ApiError,
): Promise<Change> {
  await awaitController(cluster, target)
  const before = await cluster.store.get(target)
  if (!before) throw refusal
  // Immutable fields and typos both give a 422. A dry-run create tells them apart: the name clash is checked last.
  // A would-be object has no version, and the forecast has validated its update in that way already.
  if (versionOf(before))
    await new LiveStore(cluster.api.with({ dryRun: true })).write(target, validation).catch((error: unknown) => {
      if (!isAlreadyExists(error)) throw error
    })

  await cluster.interceptor?.beforeRecreating?.({ ...cluster.destination, target, write: creation, live: undefined })
  const dependents = await planDependents(cluster, target, before, objectAt(creation.body))
  const uid = uidOf(before)
  const preconditions = { uid, resourceVersion: versionOf(before) }
  const deletion: Write = { verb: 'delete', body: { propagationPolicy: dependents.propagationPolicy, preconditions } }
  const isIntact = (live: JsonObject | undefined): boolean => uidOf(live) === uid && !isTerminating(live)
  try {
    await dependents.orphan()
    const { changed, after } = await readThenWrite(cluster, target, live =>
      live && versionOf(live) === versionOf(before) ? deletion : undefined,
    )
    // Someone has written to it meanwhile, as a controller does to status. All is decided again from a fresh read.
    if (after && (!changed || isIntact(after)))
      throw new Retry(new InputError(`${describe(target)} kept changing, so it was not recreated. Run this again.`))
  } catch (error) {
    // Only an object that is known to stay may own them again: otherwise they would go with it.
    if (isIntact(await cluster.store.get(target))) await dependents.adoptBy(before)
    throw error
  }
  try {
    const { isMet } = await waitForObject(cluster, target, live => uidOf(live) !== uid, GONE_TIMEOUT_MS)
    if (!isMet) throw new InputError(`it was still there after ${GONE_TIMEOUT_MS / 1000} s`)
    await dependents.deleteBlockers()
    const { after } = await readThenWrite(cluster, target, live => (live ? undefined : creation))
    if (after) await dependents.adoptBy(after)
    cluster.announce(
      `${describe(target)} cannot be updated in place, so it is recreated.${CONSEQUENCES[target.resource.kind] ?? ''}`,
    )
    return cluster.withAllocatedPaths({ target, changed: true, recreated: true, before, after })
  } catch (error) {
    throw new HalfDone(
      `${describe(target)} was deleted but not made again: ${messageOf(error)}. Run this again to finish.`,
    )
  }
}

/** A failure that came after something was altered. */
export class HalfDone extends InputError {}
