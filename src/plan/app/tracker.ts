import union from 'lodash/union.js'
import { LiveStore, type Write } from '../../kube/client/store.js'
import type { Attempt, Author, Destination } from '../../kube/interceptor.js'
import { ApiError, hasStatus, isAlreadyExists, isUnconfirmed, unlessForbidden } from '../../kube/object/errors.js'
import { keyOf, nameOf, targetOf, uidOf, type Target } from '../../kube/object/resource.js'
import { asSentence, messageOf } from '../../values/input-error.js'
import { objectAt, textAt, type JsonObject } from '../../values/json.js'
import { lacksNamespace, withAnyLogin, type Logins } from './access.js'
import { RecordError, releaseKeyOf, titleOf, type AppName, type Entry, type Intent } from './format.js'
import { Journal, entryFor, isOutcomeOf, outcomeOf } from './journal.js'
import { deletePages, editRecord, readRecord, type Edit, type Found } from './record.js'

/** An object that tasks have declared. */
export interface Declared {
  entry: Entry
  target: Target
  object: JsonObject
}

export interface TrackerParts {
  app: AppName
  runId: string
  logins: Logins
  /** The uids that the run has read or declared. Clusters share it, since two addresses may lead to one. */
  seen: Set<string>
  warn(message: string): void
}

/** What one run creates, declares and deletes in one cluster. */
export class Tracker {
  readonly created = new Map<string, Entry>()
  readonly declared = new Map<string, Declared>()
  readonly deleted = new Set<string>()
  readonly hosts = new Set<string>()
  hasDeclared = false
  private readonly journal: Journal
  /** By release: who has declared it, and the holder of its newest revision. */
  private readonly releases = new Map<
    string,
    { authors: Author[]; newest?: Omit<Declared, 'entry'>; from: Destination }
  >()
  /** By key, the objects that a task has deleted, as it does to recreate one. */
  private readonly replaced = new Map<string, { uid: string; author: Author | undefined }>()
  private found: Promise<Found> | undefined
  private recovery: Promise<unknown> | undefined

  constructor(readonly parts: TrackerParts) {
    this.journal = new Journal(parts.app, parts.logins, parts.runId)
  }

  /** As it was when the run first came to the cluster. After a refusal it is asked for again, maybe by another login. */
  record(): Promise<Found> {
    const { app, logins, runId } = this.parts
    return (this.found ??= readRecord(app, logins, runId).catch((error: unknown) => {
      if (!(error instanceof RecordError)) this.found = undefined
      throw error
    }))
  }

  read(target: Target, object: JsonObject | undefined, from: Destination): void {
    if (from.author) this.hosts.add(from.author.host)
    if (!object || !revisionOf(target, from)) return
    const release = this.releaseOf(from)
    if (!release.newest || revisionOf(target, from) >= revisionOf(release.newest.target, from))
      release.newest = { target, object }
  }

  declare(from: Destination, declared?: Omit<Declared, 'entry'>): void {
    this.hasDeclared = true
    if (!from.author?.ids.length) return
    if (!declared) this.releaseOf(from).authors.push(from.author)
    else if (!from.release) this.noteDeclared(declared, from.author)
  }

  /** After the last task, when each release's newest revision is known. */
  declareReleases(): void {
    for (const { authors, newest, from } of this.releases.values())
      for (const author of authors) if (newest) this.noteDeclared(newest, author, from)
  }

  /** The entry as this run's tasks would make it. Someone may have given a release a newer revision. */
  declarationOf(entry: Entry): Entry | undefined {
    const newest = this.releases.get(releaseKeyOf(entry) ?? '')?.newest
    return this.declared.get(uidOf(newest?.object) ?? entry.uid)?.entry
  }

  /** A real write. */
  async write(attempt: Attempt, send: (write: Write) => Promise<JsonObject>): Promise<JsonObject> {
    const { target, write, live, author } = attempt
    const mayCreate =
      !live && !target.subresource && (write.verb === 'create' || (write.verb === 'patch' && write.type === 'apply'))
    if (mayCreate && author?.ids.length && isKept(target)) return this.create(attempt, author, send)
    if (await this.record().catch(unlessForbidden)) await this.recover()
    const answer = await send(write)
    const uid = write.verb === 'delete' && uidOf(live)
    if (uid) {
      this.deleted.add(uid)
      this.replaced.set(keyOf(target), { uid, author })
    }
    return answer
  }

  /** Adds what the run has created to the record, along with `edit`. It writes nothing if nothing is new. */
  async save(edit: Partial<Edit> = {}): Promise<void> {
    const { app, logins } = this.parts
    await this.journal.close()
    for (const intent of this.journal.intents) {
      const entry = await outcomeOf(logins, intent)
      if (entry) this.created.set(entry.uid, entry)
    }
    const { recovered, abandoned } = await this.record()
    const added = [...recovered, ...this.created.values(), ...(edit.added ?? [])]
    const whole = {
      ...edit,
      added,
      dropped: new Set([...this.deleted, ...(edit.dropped ?? [])]),
      hosts: [...this.hosts],
    }
    try {
      await editRecord(app, logins, whole)
    } catch (error) {
      if (!lacksNamespace(error)) throw error
      if (hasStatus(error, 403) || this.replaced.has(`namespaces.//${app.namespace}`))
        this.parts.warn(`The namespace ${app.namespace} is deleted, and with it the record of the app ${titleOf(app)}.`)
      else await this.createNamespace().then(() => editRecord(app, logins, whole))
    }
    await deletePages(logins, [...abandoned, ...this.journal.pages])
  }

  get hasJournal(): boolean {
    return this.journal.pages.length > 0 || this.journal.intents.size > 0 || this.created.size > 0
  }

  private async create(
    attempt: Attempt,
    author: Author,
    send: (write: Write) => Promise<JsonObject>,
  ): Promise<JsonObject> {
    const { target, write } = attempt
    const found = await this.keeping(this.record())
    await this.keeping(this.recover())
    if (!this.isForApp(attempt, found)) return send(write)
    const intent = intentFor(attempt, author)
    // What the server is to name could not be looked for.
    if (target.name) await this.keeping(this.journal.intend(intent))
    const answer = await send(write).catch((error: unknown) => {
      if (error instanceof ApiError && !isUnconfirmed(error)) this.journal.settle(intent, undefined)
      throw error
    })
    // An apply also succeeds on an object that someone has just created, or that we may not read.
    const isNew = write.verb === 'create' || !intent.time || isOutcomeOf(intent, answer)
    const entry = isNew && uidOf(answer) ? { ...entryFor(intent, answer), name: nameOf(answer) } : undefined
    this.journal.settle(intent, entry)
    if (!entry) return answer
    this.created.set(entry.uid, entry)
    this.parts.seen.add(entry.uid)
    this.read(target, answer, attempt)
    if (!target.name) await this.keeping(this.journal.flush())
    return answer
  }

  /** Not a release's own objects, an upgrade of someone else's release, or the recreation of someone else's object. */
  private isForApp({ target, ...from }: Attempt, found: Found): boolean {
    const isOurs = (fits: (entry: Entry) => boolean): boolean =>
      found.objects.some(fits) || [...this.created.values()].some(fits)
    if (from.release) {
      const [revision, key] = [revisionOf(target, from), `${from.release.namespace}/${from.release.name}`]
      return (
        revision === 1 ||
        (revision > 1 && isOurs(entry => releaseKeyOf(entry) === key && this.parts.seen.has(entry.uid)))
      )
    }
    const old = this.replaced.get(keyOf(target))
    return !old || old.author?.ids.join() !== from.author?.ids.join() || isOurs(entry => entry.uid === old.uid)
  }

  /** Before the first write, which would put our field manager on a stranger's object too. */
  private recover(): Promise<unknown> {
    const { app, logins } = this.parts
    return (this.recovery ??= this.record().then(async ({ recovered, abandoned }) => {
      try {
        if (abandoned.length) await editRecord(app, logins, { added: recovered })
        await deletePages(logins, abandoned)
      } catch (error) {
        if (lacksNamespace(error)) return
        this.recovery = undefined
        throw error
      }
    }))
  }

  /** The record's faults must not pass for those of the task's own request, which would be retried or explained. */
  keeping<T>(work: Promise<T>): Promise<T> {
    const { app } = this.parts
    return work.catch((error: unknown) => {
      if (error instanceof RecordError) throw error
      const advice = hasStatus(error, 403)
        ? `Let the user get, list, create, update and delete ConfigMaps in ${app.namespace}.`
        : 'Run this again.'
      throw new RecordError(
        `The record of the app ${titleOf(app)} cannot be kept: ${asSentence(messageOf(error))} ${advice}`,
      )
    })
  }

  /** Only at the end, since a task may have been about to create it. */
  private async createNamespace(): Promise<void> {
    const { namespace: name } = this.parts.app
    const body = { apiVersion: 'v1', kind: 'Namespace', metadata: { name } }
    await withAnyLogin(this.parts.logins, async cluster =>
      new LiveStore(cluster.api).write(
        { resource: await cluster.require('v1', 'Namespace'), name },
        { verb: 'create', body },
      ),
    ).catch((error: unknown) => {
      if (!isAlreadyExists(error)) throw error
    })
    this.parts.warn(`The namespace ${name} was missing, and is created to hold the app's record.`)
  }

  private releaseOf(from: Destination): NonNullable<ReturnType<Tracker['releases']['get']>> {
    const key = `${from.release?.namespace}/${from.release?.name}`
    const release = this.releases.get(key) ?? { authors: [], from }
    this.releases.set(key, release)
    return release
  }

  private noteDeclared({ target, object }: Omit<Declared, 'entry'>, author: Author, from?: Destination): void {
    const uid = uidOf(object)
    if (!uid) return
    const earlier = this.declared.get(uid)?.entry
    const entry = {
      ...placeOf(targetOf(target.resource, object), from),
      uid,
      tasks: earlier ? union(earlier.tasks, author.ids) : author.ids,
      hosts: earlier ? union(earlier.hosts, [author.host]) : [author.host],
    }
    // Only its metadata is needed, and there may be thousands.
    this.declared.set(uid, { entry, target, object: { metadata: object.metadata } })
  }
}

/** Reviews are never stored, and events go by themselves. */
const isKept = ({ resource }: Target): boolean =>
  resource.kind === 'ProjectRequest' || (resource.verbs.includes('delete') && resource.kind !== 'Event')

/** The number of the revision of `from.release` that an object holds, or 0. */
function revisionOf({ name }: Target, { release }: Destination): number {
  const prefix = `sh.helm.release.v1.${release?.name}.v`
  return (release && name.startsWith(prefix) && Number(name.slice(prefix.length))) || 0
}

function placeOf({ resource, namespace, name }: Target, from?: Destination): Omit<Entry, 'uid' | 'tasks' | 'hosts'> {
  const { apiVersion, kind } = resource
  const release = from?.release && { module: from.release.module, name: from.release.name }
  return {
    apiVersion,
    kind: kind === 'ProjectRequest' ? 'Project' : kind,
    name,
    ...(namespace && { namespace }),
    ...(release && { release }),
  }
}

function intentFor(attempt: Attempt, { ids, host }: Author): Intent {
  const { target, write } = attempt
  const { apiVersion: _version, kind: _kind, metadata, ...fields } = objectAt(write.body)
  const values = [...Object.values(fields), objectAt(metadata, 'labels'), objectAt(metadata, 'annotations')]
  const isBare = values.every(value => Object.keys(value ?? {}).length === 0)
  return {
    ...placeOf(target, attempt),
    tasks: ids,
    hosts: [host],
    manager: textAt(write.query, 'fieldManager') ?? 'trueup',
    ...(isBare && { bare: true }),
    ...(!target.name && { generated: true }),
  }
}
