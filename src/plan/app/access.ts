import { retrying } from '../../kube/client/retry.js'
import { LiveStore } from '../../kube/client/store.js'
import type { Cluster } from '../../kube/cluster.js'
import { hasStatus, isTransient } from '../../kube/object/errors.js'
import { groupOf, type Target } from '../../kube/object/resource.js'
import type { JsonObject } from '../../values/json.js'
import { CONFIG_MAPS, type Entry } from './format.js'

/** One cluster, with each login that tasks have used there so far. */
export type Logins = () => Promise<Cluster[]>

/** Some tasks may act as users with few rights, so a refusal is final only when every login has met it. */
export async function withAnyLogin<T>(logins: Logins, use: (cluster: Cluster) => Promise<T>): Promise<T> {
  let refusal: unknown
  for (const cluster of await logins())
    try {
      return await use(cluster)
    } catch (error) {
      if (!hasStatus(error, 401, 403)) throw error
      refusal ??= error
    }
  throw refusal
}

/** The server itself, past the interceptors and the forecast: a record is no part of what a run does. */
export const onServer = <T>(logins: Logins, use: (store: LiveStore) => Promise<T>): Promise<T> =>
  withAnyLogin(logins, cluster => retrying(() => use(new LiveStore(cluster.api)), isTransient, cluster.signal))

export const configMap = (namespace: string, name: string): Target => ({ resource: CONFIG_MAPS, namespace, name })

export const listConfigMaps = (
  logins: Logins,
  namespace: string | undefined,
  labelSelector: string,
): Promise<JsonObject[]> =>
  withAnyLogin(logins, ({ api }) => new LiveStore(api).list(CONFIG_MAPS, { namespace, labelSelector }))

/** A create was refused because its namespace is missing, or is being deleted. */
export const lacksNamespace = (error: unknown): boolean =>
  hasStatus(error, 404) ||
  (hasStatus(error, 403) && error.causes.some(({ reason }) => reason === 'NamespaceTerminating'))

/** In whichever version serves its kind now. Undefined if none does. */
export async function locate(
  cluster: Cluster,
  { apiVersion, kind, namespace, name }: Omit<Entry, 'uid'>,
): Promise<Target | undefined> {
  const group = groupOf(apiVersion)
  const resource =
    (await cluster.find(apiVersion, kind)) ?? (group ? await cluster.find(undefined, `${kind}.${group}`) : undefined)
  return resource && { resource, namespace, name }
}
