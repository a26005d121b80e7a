import { messageOf } from '../../values/input-error.js'
import { withValue, type Path } from '../../values/json-edit.js'
import { dig, isObject, objectsAt, textAt, type JsonObject } from '../../values/json.js'
import { retrying } from '../client/retry.js'
import type { Write } from '../client/store.js'
import type { Cluster } from '../cluster.js'
import type { Change } from '../object/change.js'
import { sameObject } from '../object/compare.js'
import { hasStatus, isAlreadyExists, leavesDoubt } from '../object/errors.js'
import { VERSION, describe, nameOf, targetOf, uidOf, versionOf, type Target } from '../object/resource.js'
import { unwritableStatus } from '../object/server-fields.js'
import { awaitDeletion } from '../wait/ready.js'

/**
 * Decides the write from the live object; undefined if none is needed. It is asked again after a conflict, and after
 * a write whose answer was lost: `doubted` is then the object as it was before that write.
 */
export type Plan = (live: JsonObject | undefined, doubted?: JsonObject) => Step | undefined | Promise<Step | undefined>

/** A write, or for an object that is being deleted, a wait until it has gone. The plan is then asked again. */
export type Step = Write | { verb: 'await deletion'; timeoutMs?: number }

const MAX_CONFLICTS = 10

/**
 * The one write path: read, send one write that carries the resourceVersion just read, and compare the answer with
 * what was read. The precondition is what makes `changed` exact: no one else's edit can fall between the two.
 */
export async function readThenWrite(
  cluster: Cluster,
  target: Target,
  plan: Plan,
  ignored: Path[] = [],
): Promise<Change> {
  /** The object as it was before a write whose answer was lost. */
  let doubt: { before: JsonObject | undefined } | undefined
  let lostAnswer: unknown

  const attempt = async (guarded: boolean): Promise<Change> => {
    const live = await cluster.store.get(target)
    const write = await plan(live, doubt?.before)
    const before = doubt ? doubt.before : live
    if (!write) return judge({ target, before, after: live }, ignored)
    if (write.verb === 'await deletion') {
      await awaitDeletion(cluster, target, live ?? {}, write.timeoutMs)
      return attempt(guarded)
    }
    try {
      const answer = await cluster.write(target, guarded && live ? withPrecondition(write, live) : write, { live })
      return await judge({ target, before, after: write.verb === 'delete' ? undefined : answer, answer }, ignored)
    } catch (error) {
      if (leavesDoubt(error)) {
        // An object that the server names cannot be looked for, so trying again could make a second one.
        if (target.name || cluster.dryRun || isReview(target)) [doubt, lostAnswer] = [{ before }, error]
        else error.message = `${error.message.replace(/\.?$/, '.')} ${mayExist(target, write)}`
      }
      throw isRace(error, write, live) ? new Race(error) : error
    }
  }

  for (let conflicts = 0; ; conflicts++) {
    const guarded = conflicts < MAX_CONFLICTS
    if (!guarded) cluster.warn(`${describe(target)} kept changing, so 'changed' may count another writer's edit.`)
    try {
      const change = await retrying(
        () => attempt(guarded),
        error => error === lostAnswer || awaitsDefaultAccount(error),
        cluster.signal,
      )
      cluster.expectReactions(change)
      return cluster.withAllocatedPaths(change)
    } catch (error) {
      if (!(error instanceof Race)) throw error
      if (!guarded) throw error.cause
    }
  }
}

/** A new namespace gets its default ServiceAccount a moment later, and refuses Pods until then. */
const awaitsDefaultAccount = (error: unknown): boolean =>
  hasStatus(error, 403) && error.message.includes('serviceaccount "default" not found')

/** A review is answered, and never stored. */
const isReview = ({ resource }: Target): boolean => resource.kind.endsWith('Review') && !resource.verbs.includes('get')

const mayExist = ({ resource }: Target, { body }: Write): string =>
  `It may have been created. Look for a ${resource.kind} named ${textAt(body, 'metadata', 'generateName') ?? ''}… before running this again.`

class Race extends Error {
  constructor(cause: unknown) {
    super(messageOf(cause), { cause })
  }
}

/** Whether someone else made, changed or removed the object since it was read. */
function isRace(error: unknown, write: Write, live: JsonObject | undefined): boolean {
  if (!live) return isAlreadyExists(error)
  if (hasStatus(error, 404)) return textAt(error.body, 'details', 'name') === nameOf(live)
  if (!hasStatus(error, 409) || hasOwnPrecondition(write)) return false
  return !error.causes.some(cause => cause.reason === 'FieldManagerConflict')
}

const hasOwnPrecondition = ({ body }: Write): boolean =>
  Boolean(dig(body, ...VERSION) || dig(body, 'preconditions')) ||
  objectsAt(body).some(({ op, path }) => (op === 'add' || op === 'replace') && path === `/${VERSION.join('/')}`)

function withPrecondition(write: Write, live: JsonObject): Write {
  const version = versionOf(live)
  if (!version || write.verb === 'create' || hasOwnPrecondition(write)) return write
  if (write.verb === 'delete') {
    return { ...write, body: { ...write.body, preconditions: { uid: uidOf(live) } } }
  }
  if (isObject(write.body)) return { ...write, body: withValue(write.body, VERSION, version) }
  const operations = Array.isArray(write.body) ? write.body : []
  return {
    verb: 'patch',
    type: 'json',
    body: [...operations, { op: 'add', path: `/${VERSION.join('/')}`, value: version }],
  }
}

async function judge(change: Omit<Change, 'changed'>, ignored: Path[]): Promise<Change> {
  const { target, before, after } = change
  if (isReview(target)) return { ...change, changed: false }
  if (!before && after && !target.name) return { ...change, target: targetOf(target.resource, after), changed: true }
  if (!before || !after) return { ...change, changed: before !== after }
  return { ...change, changed: !(await sameObject(before, after, [...unwritableStatus(target), ...ignored])) }
}
