import groupBy from 'lodash/groupBy.js'
import pMap from 'p-map'
import { textAt } from '../../values/json.js'
import { ApiError } from '../object/errors.js'
import { collectionPath, keyOf, nameOf, type Target } from '../object/resource.js'
import type { Api } from './api.js'
import { LiveStore, itemsOf, type Snapshot } from './store.js'

/** How many requests of one task are under way at a time. */
export const AT_ONCE = 16
/** For fewer objects of a kind than this, reading each costs no more than a list. */
const WORTH_A_LIST = 8

/** Reads many objects at once: with one list for each kind and namespace, and singly where that falls short. */
export async function prefetch(api: Api, targets: Target[]): Promise<Snapshot> {
  const snapshot: Snapshot = new Map()
  const readable = targets.filter(
    ({ resource, namespace, name }) => name && resource.verbs.includes('get') && resource.namespaced === !!namespace,
  )
  const groups = Object.values(groupBy(readable, target => keyOf({ ...target, name: '' })))
  const large = groups.filter(group => group.length >= WORTH_A_LIST)
  await pMap(large, group => readList(api, group, snapshot).catch(leaveUnread), { concurrency: AT_ONCE })

  const server = new LiveStore(api)
  const readOne = async (target: Target): Promise<unknown> => snapshot.set(keyOf(target), await server.get(target))
  const rest = readable.filter(target => !snapshot.has(keyOf(target)))
  await pMap(rest, target => readOne(target).catch(leaveUnread), { concurrency: AT_ONCE })
  return snapshot
}

async function readList(api: Api, targets: Target[], snapshot: Snapshot): Promise<void> {
  const [{ resource, namespace }] = targets as [Target]
  // One page only, since the namespace may hold far more than the task does.
  const page = await api.json({ path: collectionPath(resource, namespace), query: { limit: `${targets.length * 2}` } })
  const found = new Map(itemsOf(resource, page).map(item => [nameOf(item), item]))
  const isWhole = !textAt(page, 'metadata', 'continue')
  for (const target of targets)
    if (isWhole || found.has(target.name)) snapshot.set(keyOf(target), found.get(target.name))
}

/** A refusal, such as no right to list, is met again at the object's turn if it matters. */
function leaveUnread(error: unknown): void {
  if (!(error instanceof ApiError)) throw error
}
