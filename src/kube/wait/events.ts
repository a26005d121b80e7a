import sortBy from 'lodash/sortBy.js'
import { objectsAt, textAt, type JsonObject } from '../../values/json.js'
import type { Cluster } from '../cluster.js'
import { collectionPath, type Resource, type Target } from '../object/resource.js'

const EVENTS = { apiVersion: 'v1', plural: 'events', namespaced: true } as Resource
/** The kinds that a workload makes, and names after itself. */
const OFFSPRING = ['Pod', 'ReplicaSet', 'ReplicationController', 'Job']
const MOST_EVENTS = 5
const TIMEOUT_MS = 1500

/** The latest warnings about an object and its pods, a line each. They only add to a failure, so none is no fault. */
export async function recentWarnings(cluster: Cluster, { resource, namespace, name }: Target): Promise<string[]> {
  const api = cluster.api.with({ signal: AbortSignal.any([cluster.signal, AbortSignal.timeout(TIMEOUT_MS)]) })
  const request = { path: collectionPath(EVENTS, namespace ?? 'default'), query: { fieldSelector: 'type=Warning' } }
  const events = objectsAt(await api.json(request).catch(() => ({})), 'items')

  const subject = (event: JsonObject, key: string): string => textAt(event, 'involvedObject', key) ?? ''
  const concerns = (event: JsonObject): boolean =>
    subject(event, 'kind') === resource.kind
      ? subject(event, 'name') === name
      : OFFSPRING.includes(subject(event, 'kind')) && subject(event, 'name').startsWith(`${name}-`)
  const lines = sortBy(events.filter(concerns), event => event.lastTimestamp ?? event.eventTime).map(
    event =>
      `${subject(event, 'kind')} ${subject(event, 'name')}: ${textAt(event, 'reason')}: ${textAt(event, 'message')}`,
  )
  return [...new Set(lines)].slice(-MOST_EVENTS)
}
