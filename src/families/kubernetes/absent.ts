import type { Selection } from '../../kube/client/store.js'
import type { Cluster } from '../../kube/cluster.js'
import type { Change } from '../../kube/object/change.js'
import { diffOf } from '../../kube/object/diff.js'
import { withoutFields } from '../../kube/object/field-paths.js'
import { requireNamespace } from '../../kube/object/manifests.js'
import { nameOf, targetOf, type Target } from '../../kube/object/resource.js'
import { labelMatcher } from '../../kube/object/selector.js'
import { findToDelete } from '../../kube/unserved.js'
import { awaitAllGone } from '../../kube/wait/ready.js'
import { remove } from '../../kube/write/remove.js'
import type { JsonObject } from '../../values/json.js'
import type { Report, ReportOptions } from './present.js'

export interface RemovalOptions extends ReportOptions {
  deleteOptions?: JsonObject
}

/** Deletes the object, or those that a selector picks, and waits. If it throws, `report` says what was deleted. */
export async function ensureAbsent(
  cluster: Cluster,
  target: Target,
  options: RemovalOptions,
  report: Report,
): Promise<void> {
  const { hidden, wait } = options
  report.method = 'delete'
  const changes: Change[] = []
  const [answers, diffs]: [JsonObject[], JsonObject[]] = [[], []]
  for (const each of await targetsToDelete(cluster, target, options)) {
    const change = await remove(cluster, each, options.deleteOptions)
    changes.push(change)
    answers.push(withoutFields(change.answer ?? change.before ?? {}, hidden))
    if (change.changed && options.showDiff) diffs.push(diffOf(change, hidden))
    report.changed ||= change.changed
    report.result = target.name ? (answers[0] ?? {}) : answers
    if (diffs.length) report.diff = target.name ? diffs[0] : diffs
  }
  if (!wait || cluster.dryRun) return

  const started = Date.now()
  try {
    await awaitAllGone(cluster, changes, wait)
  } finally {
    report.duration = Math.round((Date.now() - started) / 1000)
  }
}

async function targetsToDelete(cluster: Cluster, target: Target, { labelSelector }: RemovalOptions): Promise<Target[]> {
  const { resource, namespace, name } = target
  if (name) {
    requireNamespace(target)
    return !labelSelector || labelMatcher(labelSelector)((await cluster.store.get(target)) ?? {}) ? [target] : []
  }
  if (labelSelector)
    return (await cluster.store.list(resource, { namespace, labelSelector })).map(object => targetOf(resource, object))
  cluster.warn(`Neither a name, label_selectors nor delete_all says which ${resource.kind} to delete, so none is.`)
  return []
}

/** Each object of a kind in one namespace, as a manifest that only names it. */
export async function allOfKind(
  cluster: Cluster,
  apiVersion: string,
  kind: string,
  selection: Selection,
): Promise<JsonObject[]> {
  const resource = await findToDelete(cluster, apiVersion, kind, { name: '', namespace: selection.namespace })
  if (!resource) return []
  requireNamespace({ resource, namespace: selection.namespace, name: '' })
  const objects = await cluster.store.list(resource, selection)
  return objects.map(object => ({ apiVersion: resource.apiVersion, kind, metadata: { name: nameOf(object) } }))
}
