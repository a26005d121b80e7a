import isMatch from 'lodash/isMatch.js'
import { asSentence, messageOf } from '../../values/input-error.js'
import { withValue, type Path } from '../../values/json-edit.js'
import { dig, isObject, objectsAt, textAt, type JsonObject } from '../../values/json.js'
import { pauseToRetry } from '../client/retry.js'
import type { Write } from '../client/store.js'
import type { Cluster } from '../cluster.js'
import type { Change } from '../object/change.js'
import { compare, isReview } from '../object/compare.js'
import { hasStatus, isAlreadyExists, isUnconfirmed } from '../object/errors.js'
import { VERSION, describe, nameOf, uidOf, versionOf, type Target } from '../object/resource.js'

const MAX_CONFLICTS = 10
const VERSION_POINTER = `/${VERSION.join('/')}`

/** Asks `withRetries` to start again from a fresh read, after a pause. */
export class Retry extends Error {
  constructor(cause: unknown) {
    super(messageOf(cause), { cause })
  }
}

/** The same with no pause: someone else wrote between our read and our write. */
class Conflict extends Retry {}

/** The one loop in which a write is repeated. `attempt` reads, plans, and gives the write to `writer`. */
export async function withRetries(
  cluster: Cluster,
  target: Target,
  attempt: (writer: Writer) => Promise<Change>,
  ignored: Path[] = [],
): Promise<Change> {
  const writer = new Writer(cluster, target, ignored)
  for (let conflicts = 0, faults = 0; ;) {
    try {
      return await attempt(writer)
    } catch (error) {
      if (!(error instanceof Retry)) throw error
      const isRace = error instanceof Conflict
      if (isRace ? !writer.isGuarded : !(await pauseToRetry(error.cause, faults++, cluster.signal))) throw error.cause
      if (isRace) faults = 0
      if (isRace && ++conflicts === MAX_CONFLICTS) {
        writer.isGuarded = false
        cluster.warn(`${describe(target)} kept changing, so 'changed' may count another writer's edit.`)
      }
    }
  }
}

/** Sends the writes for one object, and compares each answer with what was read. */
export class Writer {
  /** Writes carry the resourceVersion just read. That makes `changed` exact: no other edit can fall between the two. */
  isGuarded = true
  /** Set once a write's answer was lost: the object as it was before that write. */
  unconfirmed?: { before: JsonObject | undefined }

  constructor(
    private readonly cluster: Cluster,
    private readonly target: Target,
    private readonly ignored: Path[],
  ) {}

  /** `write` was planned from `live`. It is undefined if none is needed. */
  async commit(write: Write | undefined, live: JsonObject | undefined): Promise<Change> {
    const { cluster, target } = this
    const before = this.unconfirmed ? this.unconfirmed.before : live
    const answer = write && (await this.send(write, live))
    const after = write?.verb === 'delete' ? undefined : (answer ?? live)
    const change = await compare({ target, before, after, answer }, this.ignored)
    cluster.expectReactions(change)
    return cluster.withAllocatedPaths(change)
  }

  private async send(write: Write, live: JsonObject | undefined): Promise<JsonObject> {
    const { cluster, target } = this
    try {
      return await cluster.write(target, this.isGuarded && live ? withPrecondition(write, live) : write, { live })
    } catch (error) {
      if (isConflict(error, write, live)) throw new Conflict(error)
      if (lacksDefaultAccount(error)) throw new Retry(error)
      if (!isUnconfirmed(error)) throw error
      if (target.name || cluster.dryRun || isReview(target)) {
        this.unconfirmed ??= { before: live }
        throw new Retry(error)
      }
      // An object that the server names cannot be looked for, so a retry could create a second one.
      const sought = `${target.resource.kind} named ${textAt(write.body, 'metadata', 'generateName') ?? ''}…`
      error.message = `${asSentence(error.message)} It may have been created. Look for a ${sought} before running this again.`
      throw error
    }
  }
}

/** A new namespace gets its default ServiceAccount a moment later, and refuses Pods until then. */
const lacksDefaultAccount = (error: unknown): boolean =>
  hasStatus(error, 403) && error.message.includes('serviceaccount "default" not found')

/** Whether someone else created, changed or deleted the object since it was read. */
function isConflict(error: unknown, write: Write, live: JsonObject | undefined): boolean {
  if (!live) return isAlreadyExists(error)
  if (hasStatus(error, 404)) return textAt(error.body, 'details', 'name') === nameOf(live)
  if (!hasStatus(error, 409) || error.causes.some(cause => cause.reason === 'FieldManagerConflict')) return false
  // A precondition that the object did not meet even when it was read would fail again.
  return isMatch({ uid: uidOf(live), resourceVersion: versionOf(live) }, preconditionOf(write) ?? {})
}

/** The precondition that a write brings with it. */
function preconditionOf({ body }: Write): JsonObject | undefined {
  const operation = objectsAt(body).find(
    ({ op, path }) => (op === 'add' || op === 'replace') && path === VERSION_POINTER,
  )
  const resourceVersion = dig(body, ...VERSION)
  const preconditions = dig(body, 'preconditions')
  if (operation || resourceVersion) return { resourceVersion: operation?.value ?? resourceVersion }
  return isObject(preconditions) ? preconditions : undefined
}

/** The write, unless it has a precondition already, on condition that the object is still `live`. */
export function withPrecondition(write: Write, live: JsonObject): Write {
  const version = versionOf(live)
  if (!version || write.verb === 'create' || preconditionOf(write)) return write
  if (write.verb === 'delete') return { ...write, body: { ...write.body, preconditions: { uid: uidOf(live) } } }
  if (isObject(write.body)) return { ...write, body: withValue(write.body, VERSION, version) }
  const operations = Array.isArray(write.body) ? write.body : []
  return { verb: 'patch', type: 'json', body: [...operations, { op: 'add', path: VERSION_POINTER, value: version }] }
}
