import type { Cluster } from '../../kube/cluster.js'
import type { Change } from '../../kube/object/change.js'
import { hasStatus } from '../../kube/object/errors.js'
import { describe, nameOf } from '../../kube/object/resource.js'
import { writeBatch } from '../../kube/write/batch.js'
import { converge, type ConvergeOptions } from '../../kube/write/converge.js'
import { explaining } from '../../kube/write/explain.js'
import { InputError } from '../../values/input-error.js'
import type { JsonObject } from '../../values/json.js'
import { kindOf, type Document } from '../chart/documents.js'
import { isHook } from '../chart/hook-annotations.js'
import { withMarks } from '../chart/marks.js'
import type { Contents } from '../chart/sorting.js'
import { KIND_BY_KIND, locate } from './locate.js'
import type { Run } from './run.js'
import { AS_HELM } from './write-object.js'

/** The lock and the history live in the release's namespace, so it comes first even if the release itself brings it. */
export async function ensureNamespace(run: Run, { objects, hooks }: Contents): Promise<void> {
  const { cluster, namespace: name } = run
  const target = { resource: await cluster.require('v1', 'Namespace'), name }
  const exists = await cluster.store.get(target).catch((error: unknown) => {
    // One may work in a namespace without the right to read it.
    if (!hasStatus(error, 403)) throw error
    return true
  })
  if (exists) return
  const own = [...objects, ...hooks].find(each => kindOf(each) === 'Namespace' && nameOf(each.object) === name)
  if (!own && !run.createNamespace)
    throw new InputError(`The namespace ${name} does not exist. Create it first, or set 'create_namespace: true'.`)
  const plain: JsonObject = { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels: { name } } }
  const manifest = !own ? plain : isHook(own) ? own.object : withMarks(own.object, run)
  const options = { method: 'merge', only: 'create', query: AS_HELM } as const
  run.plan.addChange(await explaining(target, converge(cluster, target, manifest, options)))
}

/** A chart's `crds` folder. Other releases may share these, so they belong to none and are never deleted. */
export async function ensureCrds(run: Run, crds: Document[]): Promise<void> {
  if (run.crds === 'skip') return
  const options: ConvergeOptions = { method: 'apply', earlier: [], query: AS_HELM }
  const only = run.crds === 'create' ? 'create' : undefined
  const write = async (cluster: Cluster, document: Document): Promise<Change> => {
    const { target, manifest } = await locate(run, document)
    const change = await explaining(target, converge(cluster, target, manifest, { ...options, only }))
    if (!only || change.changed || !run.isDryRunPass) return change
    const differs = await converge(cluster.asDryRun(), target, manifest, options).then(
      update => update.changed,
      (error: unknown) => hasStatus(error, 403, 422) || Promise.reject(error),
    )
    if (differs) cluster.warn(`${describe(target)} differs from ${document.source}. Update it with 'crds: update'.`)
    return change
  }
  for await (const change of writeBatch(run.cluster, crds, { grouping: KIND_BY_KIND, write }))
    run.plan.addChange(change)
}
