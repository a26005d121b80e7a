import type { Cluster } from '../kube/cluster.js'
import { converge } from '../kube/converge.js'
import { withoutNulls } from '../kube/edit.js'
import { ApiError, hasStatus } from '../kube/errors.js'
import { briefMessage } from '../kube/failure.js'
import { place, type Placed } from '../kube/manifests.js'
import { describe } from '../kube/resource.js'
import { isMarkedToKeep, withMarks } from '../release/ownership.js'
import { InputError } from '../values/input-error.js'
import { textAt, type JsonObject } from '../values/json.js'
import { manifestOf } from '../release/rendered.js'
import type { Revisions, StoredRevision } from './revisions.js'

interface Deployment {
  planned: JsonObject
  previous: JsonObject | undefined
  crds: JsonObject[]
  createsNamespace: boolean
}

/** Enters what helm would write into check mode's forecast: the server judges it, and later tasks see it. */
export async function forecastDeployment(
  cluster: Cluster,
  revisions: Revisions,
  { planned, previous, crds, createsNamespace }: Deployment,
): Promise<void> {
  const [name = '', namespace = ''] = [textAt(planned, 'name'), textAt(planned, 'namespace')]
  const home = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } }
  for (const object of [...crds, ...(createsNamespace ? [home] : [])]) {
    const { target, manifest } = await placed(cluster, object, namespace)
    await converge(cluster, target, manifest, { method: 'merge', only: 'create' })
  }
  const record = await revisions.objectFor(planned)
  await converge(cluster, record.target, record.object, { method: 'replace' })

  const kept = new Set<string>()
  for (const { object } of manifestOf(planned)) {
    const each = await placed(cluster, withMarks(withoutNulls(object), { name, namespace }), namespace)
    kept.add(describe(each.target))
    await forecastObject(cluster, each)
  }
  if (previous) await forecastPruning(cluster, previous, kept)
}

export async function forecastUninstall(cluster: Cluster, history: StoredRevision[]): Promise<void> {
  await forecastPruning(cluster, history[0]?.read() ?? {}, new Set())
  for (const { target } of history) cluster.assumeGone(target)
}

async function forecastObject(cluster: Cluster, { target, manifest }: Placed): Promise<void> {
  try {
    await converge(cluster, target, manifest, { method: 'merge' })
  } catch (error) {
    if (!(error instanceof ApiError)) throw error
    const refusal = `The server refuses ${describe(target)}: ${briefMessage(error)}`
    // Helm's own patch differs from this one, and a hook may run first; only an invalid new object is sure to fail.
    if (hasStatus(error, 400, 422) && !(await cluster.store.get(target))) throw new InputError(refusal)
    cluster.warn(`Helm may fail. ${refusal}`)
    cluster.cannotForecast()
  }
}

async function forecastPruning(cluster: Cluster, release: JsonObject, kept: Set<string>): Promise<void> {
  for (const { object } of manifestOf(release)) {
    const resource = await cluster.find(textAt(object, 'apiVersion'), textAt(object, 'kind') ?? '')
    if (!resource || isMarkedToKeep(object)) continue
    const { target } = place(resource, object, textAt(release, 'namespace'))
    if (!kept.has(describe(target))) cluster.assumeGone(target)
  }
}

const placed = async (cluster: Cluster, object: JsonObject, namespace: string): Promise<Placed> =>
  place(await cluster.require(textAt(object, 'apiVersion'), textAt(object, 'kind') ?? ''), object, namespace)
