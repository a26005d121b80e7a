import type { Cluster } from '../../kube/cluster.js'
import { isBuiltInGroup } from '../../kube/forecast/refusals.js'
import type { Change } from '../../kube/object/change.js'
import type { Placed } from '../../kube/object/manifests.js'
import { converge } from '../../kube/write/converge.js'
import { readThenWrite } from '../../kube/write/read-then-write.js'
import { mergePatchBetween, withValue, withoutNulls } from '../../values/json-edit.js'
import { dig, isObject, objectAt, type Json, type JsonObject } from '../../values/json.js'
import { AS_HELM } from '../release/write-object.js'

/** How helm updates an object. Under `patch` it merges a custom resource two ways, and under `three-way` as any other. */
export type Method = 'patch' | 'three-way' | 'replace' | 'server-side' | 'forced server-side'

/** Writes one object as helm would. `last` is its manifest in the deployed revision. */
export async function writeAsHelm(
  cluster: Cluster,
  { target, manifest: given }: Placed,
  last: JsonObject | undefined,
  method: Method,
): Promise<Change> {
  const [manifest, query] = [withoutNulls(given), AS_HELM]
  if (hasNullText(given)) cluster.estimate()
  if (method === 'replace') return converge(cluster, target, manifest, { method, query })
  if (method.endsWith('server-side'))
    return converge(cluster, target, manifest, {
      method: 'server-side',
      query,
      forceConflicts: method !== 'server-side',
    })

  if (method === 'patch' && !isBuiltInGroup(target.resource.group)) {
    // The patch ignores the live object, so an edit stays unless the chart changes that very field.
    const body = mergePatchBetween(last ?? given, given)
    return readThenWrite(cluster, target, live =>
      live ? { verb: 'patch', type: 'merge', body, query } : { verb: 'create', body: manifest, query },
    )
  }
  // The server never stores stringData, so a key that is dropped from it stays in data.
  const earlier = [withValue(withoutNulls(last ?? {}), ['stringData'], undefined)]
  const change = await converge(cluster, target, manifest, { method: 'apply', earlier, query })
  if (change.before && [manifest, last, change.before.spec].some(repeatsKeys)) cluster.estimate()
  return change
}

/** Helm sends the null, which a create stores as an empty text. */
const hasNullText = (manifest: JsonObject): boolean =>
  [['data'], ['stringData'], ['metadata', 'labels'], ['metadata', 'annotations']].some(path =>
    Object.values(objectAt(manifest, ...path)).includes(null),
  )

const MERGE_KEYS = new Map(
  Object.entries({
    env: ['name'],
    ports: ['port', 'containerPort'],
    volumeMounts: ['mountPath'],
    hostAliases: ['ip'],
    topologySpreadConstraints: ['topologyKey'],
  }),
)

/** Helm's strategic patch confuses two items with one key, which our merge tells apart. */
function repeatsKeys(value: Json | undefined): boolean {
  if (Array.isArray(value)) return value.some(repeatsKeys)
  if (!isObject(value)) return false
  return Object.entries(value).some(([field, inner]) => {
    const items = Array.isArray(inner) ? inner : []
    const keys = items.flatMap(item => MERGE_KEYS.get(field)?.flatMap(key => dig(item, key) ?? []) ?? [])
    return new Set(keys).size < keys.length || repeatsKeys(inner)
  })
}
