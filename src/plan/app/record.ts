import { setTimeout as sleep } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import union from 'lodash/union.js'
import pMap from 'p-map'
import { AT_ONCE } from '../../kube/client/prefetch.js'
import { hasStatus, ignoreStatus, unlessForbidden } from '../../kube/object/errors.js'
import { nameOf, targetOf, versionOf, type Target } from '../../kube/object/resource.js'
import { textAt, type JsonObject } from '../../values/json.js'
import { configMap, listConfigMaps, onServer, type Logins } from './access.js'
import {
  CONFIG_MAPS,
  NAMESPACE_LABEL,
  NAME_LABEL,
  decode,
  encode,
  recordNameOf,
  releaseKeyOf,
  textIn,
} from './format.js'
import type { AppName, Contents, Entry } from './format.js'
import { STAND_IN_NAMESPACE, isUnderWay, outcomeOf, writtenAt } from './journal.js'

const MAX_CONFLICTS = 30

/** A record as a run finds it, with what killed runs left in their journals. */
export interface Found extends Contents {
  recovered: Entry[]
  /** The pages of those journals. */
  abandoned: Target[]
  hasOtherRun: boolean
}

/** What a run changes in a record. It is laid over the record as it is by then, so that another run's changes stay. */
export interface Edit {
  added: Entry[]
  /** Only where they are still recorded. */
  updated?: Entry[]
  dropped?: Set<string>
  hosts?: string[]
  tasks?: string[] | undefined
}

const selectorOf = ({ name, namespace }: AppName): string => `${NAME_LABEL}=${name},${NAMESPACE_LABEL}=${namespace}`

export async function readRecord(app: AppName, logins: Logins, runId: string): Promise<Found> {
  const place = configMap(app.namespace, recordNameOf(app))
  // One list shows the record and the journals as they were at one moment.
  const holders = await listConfigMaps(logins, app.namespace, selectorOf(app))
  const main = holders.find(each => nameOf(each) === place.name) ?? (await onServer(logins, store => store.get(place)))
  const elsewhere =
    main || app.namespace === STAND_IN_NAMESPACE
      ? []
      : await listConfigMaps(logins, STAND_IN_NAMESPACE, selectorOf(app)).catch(unlessForbidden)
  const stored = main ? decode(main) : { objects: [], hosts: [], tasks: [] }
  const pages = [...holders, ...(elsewhere ?? [])]
    .filter(each => nameOf(each).startsWith(`${place.name}.run-`))
    .map(holder => ({ holder, contents: decode(holder) }))
    .filter(({ contents }) => contents.run?.id !== runId)
  const going = new Set(pages.filter(each => isUnderWay(each.holder, each.contents)).map(each => each.contents.run?.id))

  const [recovered, abandoned]: [Entry[], Target[]] = [[], []]
  for (const { holder, contents } of pages.filter(each => !going.has(each.contents.run?.id))) {
    const outcomes = await Promise.allSettled(
      (contents.intents ?? []).map(intent => outcomeOf(logins, { time: writtenAt(holder), ...intent })),
    )
    recovered.push(...contents.objects, ...outcomes.flatMap(each => (each.status === 'fulfilled' && each.value) || []))
    // A page with an intent that could not be looked into stays for the next run.
    if (outcomes.every(each => each.status === 'fulfilled')) abandoned.push(targetOf(CONFIG_MAPS, holder))
  }
  return { ...edited(stored, { added: recovered }), recovered, abandoned, hasOtherRun: going.size > 0 }
}

function edited(old: Contents, { added, updated = [], dropped, hosts = [], tasks }: Edit): Contents {
  // A release has one entry, whichever revision that names.
  const identityOf = (entry: Entry): string => releaseKeyOf(entry) ?? entry.uid
  const entries = new Map([...old.objects, ...added].map(entry => [identityOf(entry), entry]))
  for (const entry of updated)
    if (entries.get(identityOf(entry))?.uid === entry.uid) entries.set(identityOf(entry), entry)
  const objects = [...entries.values()].filter(entry => !dropped?.has(entry.uid))
  return {
    objects,
    hosts: union(
      old.hosts,
      hosts,
      added.flatMap(each => each.hosts),
    ).sort(),
    tasks: tasks ?? old.tasks,
  }
}

/** Compare and swap. It throws a 404 if the app's namespace is missing. */
export async function editRecord(app: AppName, logins: Logins, edit: Edit): Promise<void> {
  const place = configMap(app.namespace, recordNameOf(app))
  const attempt = (): Promise<void> =>
    onServer(logins, async store => {
      const holder = await store.get(place)
      const old = holder ? decode(holder) : { objects: [], hosts: [], tasks: [] }
      const contents = edited(old, edit)
      if (holder ? isDeepStrictEqual(old, contents) : contents.objects.length === 0) return
      const body = encode(app, contents, { name: place.name, resourceVersion: versionOf(holder) })
      await store.write(place, { verb: holder ? 'replace' : 'create', body })
    })
  for (let conflicts = 1; ; conflicts++)
    try {
      return await attempt()
    } catch (error) {
      if (!hasStatus(error, 409) || conflicts === MAX_CONFLICTS) throw error
      await sleep(Math.random() * 20 * conflicts)
    }
}

export async function deletePages(logins: Logins, pages: Target[]): Promise<void> {
  const remove = (page: Target): Promise<unknown> =>
    onServer(logins, store => store.write(page, { verb: 'delete', body: {} })).catch(ignoreStatus(404))
  await pMap(pages, remove, { concurrency: AT_ONCE })
}

/** By uid or release, the other app that has recorded it. A user who may not look everywhere looks in `namespaces`. */
export async function othersClaims(app: AppName, logins: Logins, namespaces: string[]): Promise<Map<string, string>> {
  const list = (namespace?: string): Promise<JsonObject[] | undefined> =>
    listConfigMaps(logins, namespace, `${NAME_LABEL},${NAMESPACE_LABEL}`).catch(unlessForbidden)
  const holders =
    (await list()) ??
    (await pMap(union([app.namespace], namespaces), each => list(each), { concurrency: AT_ONCE })).flat()
  const claims = new Map<string, string>()
  for (const holder of holders) {
    const [namespace, name] = [NAMESPACE_LABEL, NAME_LABEL].map(label => textAt(holder, 'metadata', 'labels', label))
    if (!holder || (namespace === app.namespace && name === app.name)) continue
    const isNear = [app.namespace, ...namespaces].includes(namespace ?? '')
    for (const claim of claimsIn(holder, isNear)) claims.set(claim, `${namespace}/${name}`)
  }
  return claims
}

/** One unreadable record must not stop all pruning in the cluster. In another namespace it claims the uids that it shows. */
function claimsIn(holder: JsonObject, isNear: boolean): string[] {
  try {
    return decode(holder).objects.map(entry => releaseKeyOf(entry) ?? entry.uid)
  } catch (error) {
    if (isNear) throw error
    return textIn(holder).match(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g) ?? []
  }
}
