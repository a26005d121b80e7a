import { randomBytes } from 'node:crypto'
import os from 'node:os'
import { LiveStore } from '../../kube/client/store.js'
import { hasStatus, isAlreadyExists } from '../../kube/object/errors.js'
import { targetOf, uidOf, type Target } from '../../kube/object/resource.js'
import { objectsAt, textAt, type JsonObject } from '../../values/json.js'
import { configMap, lacksNamespace, locate, onServer, withAnyLogin, type Logins } from './access.js'
import { CONFIG_MAPS, encode, recordNameOf, type AppName, type Contents, type Entry, type Intent } from './format.js'

/** Where a journal goes while the app's own namespace is yet to be created. */
export const STAND_IN_NAMESPACE = 'default'

/** A page is written whole before each create, so it must stay small. */
const PAGE_ENTRIES = 50
const CONFIRM_MS = 200
const HEARTBEAT_MS = 60_000
const SILENT_FOR_GOOD_MS = 5 * HEARTBEAT_MS
/** How long after its intent a create may land. Webhooks get 10 s by default. */
const LANDING_MS = 15_000

/** What one run has created and is about to, kept in ConfigMaps of its own until it is added to the record. */
export class Journal {
  readonly intents = new Set<Intent>()
  /** Those that have been stored. */
  readonly pages: Target[] = []
  private entries: Entry[] = []
  private page: Target | undefined
  private last: Promise<unknown> = Promise.resolve()
  private next: Promise<void> | undefined
  private timer: NodeJS.Timeout | undefined
  private isClosed = false

  constructor(
    private readonly app: AppName,
    private readonly logins: Logins,
    private readonly runId: string,
  ) {}

  /** Resolves once the intent is stored. */
  async intend(intent: Intent): Promise<void> {
    this.intents.add(intent)
    await this.flush().catch((error: unknown) => {
      this.intents.delete(intent)
      throw error
    })
  }

  /** It is stored with the next intent, or soon: until then the intent stands for it. */
  settle(intent: Intent | undefined, created: Entry | undefined): void {
    if (intent) this.intents.delete(intent)
    if (created) this.entries.push(created)
    this.flushIn(CONFIRM_MS)
  }

  /** Callers that come while a write is under way share the next one. */
  flush(): Promise<void> {
    this.next ??= this.last.then(() => {
      this.next = undefined
      return this.write()
    })
    this.last = this.next.catch(() => undefined)
    return this.next
  }

  async close(): Promise<void> {
    this.isClosed = true
    clearTimeout(this.timer)
    await this.last
  }

  private flushIn(ms: number): void {
    clearTimeout(this.timer)
    // If it fails, the next intent or the end of the run says why.
    if (!this.isClosed) this.timer = setTimeout(() => void this.flush().catch(() => undefined), ms).unref()
  }

  private async write(): Promise<void> {
    const [objects, intents] = [[...this.entries], [...this.intents]]
    const run = { id: this.runId, machine: os.hostname(), pid: process.pid }
    this.flushIn(HEARTBEAT_MS)
    const stored = await this.store({ objects, intents, hosts: [], tasks: [], run })
    if (!stored) return
    for (const intent of intents) intent.time ??= writtenAt(stored)
    if (objects.length < PAGE_ENTRIES) return
    this.entries = this.entries.slice(objects.length)
    this.page = undefined
  }

  /** Undefined if there is no namespace to hold it yet. */
  private async store(contents: Contents): Promise<JsonObject | undefined> {
    const send = (verb: 'create' | 'replace', page: Target): Promise<JsonObject> =>
      onServer(this.logins, store => store.write(page, { verb, body: encode(this.app, contents, { name: page.name }) }))
    if (this.page)
      try {
        return await send('replace', this.page)
      } catch (error) {
        if (!hasStatus(error, 404)) throw error
      }
    const name = `${recordNameOf(this.app)}.run-${randomBytes(6).toString('hex')}`
    const create = async (page: Target): Promise<JsonObject> => {
      // The answer to a first attempt may have been lost.
      const stored = await send('create', page).catch((error: unknown) => {
        if (!isAlreadyExists(error)) throw error
        return send('replace', page)
      })
      this.pages.push((this.page = targetOf(CONFIG_MAPS, stored)))
      return stored
    }
    try {
      return await create(configMap(this.app.namespace, name))
    } catch (error) {
      if (!lacksNamespace(error)) throw error
    }
    return create(configMap(STAND_IN_NAMESPACE, name)).catch((error: unknown) => {
      if (!hasStatus(error, 403, 404)) throw error
      return undefined
    })
  }
}

const managersOf = (object: JsonObject): JsonObject[] => objectsAt(object, 'metadata', 'managedFields')

/** By the server's clock. */
export const writtenAt = (page: JsonObject): string | undefined =>
  managersOf(page)
    .flatMap(each => textAt(each, 'time') ?? [])
    .sort()
    .at(-1)

/** Whether the run that wrote this page of its journal may still be going. */
export function isUnderWay(page: JsonObject, { run }: Contents): boolean {
  if (!run || Date.now() - Date.parse(writtenAt(page) ?? '') > SILENT_FOR_GOOD_MS) return false
  if (run.machine !== os.hostname()) return true
  try {
    return process.kill(run.pid, 0)
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH'
  }
}

/** Objects bear no mark of ours, so the proof is that our field manager created it just after the intent was stored. */
export function isOutcomeOf({ time, manager, bare }: Intent, object: JsonObject): boolean {
  const delay = Date.parse(textAt(object, 'metadata', 'creationTimestamp') ?? '') - Date.parse(time ?? '')
  const managers = managersOf(object)
  const isByUs = managers.some(each => each.manager === manager) || (bare === true && managers.length === 0)
  return isByUs && delay >= 0 && delay <= LANDING_MS
}

export function entryFor({ manager: _manager, bare: _bare, time: _time, ...place }: Intent, object: JsonObject): Entry {
  return { ...place, uid: uidOf(object) ?? '' }
}

/** What a create whose answer never came has made, if anything. */
export const outcomeOf = (logins: Logins, intent: Intent): Promise<Entry | undefined> =>
  withAnyLogin(logins, async cluster => {
    const target = await locate(cluster, intent)
    const live = target && (await new LiveStore(cluster.api).get(target))
    return live && isOutcomeOf(intent, live) ? entryFor(intent, live) : undefined
  })
