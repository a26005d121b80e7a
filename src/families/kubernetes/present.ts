import type { Cluster } from '../../kube/cluster.js'
import type { Change } from '../../kube/object/change.js'
import { differsBeyond } from '../../kube/object/compare.js'
import { diffOf } from '../../kube/object/diff.js'
import { withoutFields } from '../../kube/object/field-paths.js'
import { ownershipOf } from '../../kube/object/managed-fields.js'
import { requireNamespace, type Placed } from '../../kube/object/manifests.js'
import { describe, isTerminating } from '../../kube/object/resource.js'
import { labelMatcher } from '../../kube/object/selector.js'
import { namesFinalizers } from '../../kube/object/terminating.js'
import { awaitReady, type WaitOptions } from '../../kube/wait/ready.js'
import { converge, type ConvergeOptions } from '../../kube/write/converge.js'
import { convergeProject, isProject } from '../../kube/write/project.js'
import { configHash } from '../../values/config-hash.js'
import { InputError } from '../../values/input-error.js'
import { withValue, type Path } from '../../values/json-edit.js'
import { dig, textAt, type JsonObject } from '../../values/json.js'

/** What a task reports of one object, under kubernetes.core's keys. It is filled in as the work goes on. */
export interface Report extends JsonObject {
  changed: boolean
  result: JsonObject | JsonObject[]
  method?: 'create' | 'update' | 'apply' | 'replace' | 'delete'
  diff?: JsonObject | JsonObject[]
  duration?: number
  msg?: string
}

export interface ReportOptions {
  hidden: Path[]
  showDiff: boolean
  labelSelector?: string
  wait?: WaitOptions
  /** Given if a dry run has shown that the object needs no write. */
  unchanged?: Change
}

/** Writes one object and waits for it. If the wait throws, `report` already says what the write did. */
export async function ensurePresent(
  cluster: Cluster,
  { target, manifest }: Placed,
  options: ConvergeOptions & ReportOptions,
  report: Report,
): Promise<void> {
  const { hidden, wait } = options
  const named = `kind=${target.resource.kind},name=${target.name}`
  if (!labelMatcher(options.labelSelector)(manifest)) {
    report.msg = `resource '${named},namespace=${target.namespace ?? 'None'}' filtered by label_selectors.`
    return
  }
  requireNamespace(target)
  const write = isProject(target.resource) ? convergeProject : converge
  const change = options.unchanged ?? (await write(cluster, target, manifest, options))
  if (options.unchanged && options.only !== 'update') cluster.declare(change)
  if (!change.after) {
    return cluster.warn(`resource '${named}' was not found, and with state: patched it is not created.`)
  }

  const isApply = options.method === 'apply' || options.method === 'server-side'
  report.method = isApply ? 'apply' : !change.before ? 'create' : options.method === 'merge' ? 'update' : 'replace'
  report.changed = change.changed && !(await isOnlyHidden(cluster, change, hidden))
  report.result = withoutFields(change.after, hidden)
  if (report.changed && options.showDiff) report.diff = diffOf(change, hidden)
  // An object whose finalizers were just removed will never be ready.
  const isBeingReleased = isTerminating(change.after) && (options.only !== 'update' || namesFinalizers(manifest))
  if (!wait || isBeingReleased || !change.target.resource.verbs.includes('get')) return

  const { objects, duration, failure } = await awaitReady(cluster, change.target, { ...wait, written: change.after })
  if (!cluster.dryRun) Object.assign(report, { duration, result: withoutFields(objects[0] ?? {}, hidden) })
  if (failure) throw new InputError(failure)
}

/** kubernetes.core reports such a change as ok, on purpose. For it, a field gained or lost shows in managedFields. */
export async function isOnlyHidden(cluster: Cluster, change: Change, hidden: Path[]): Promise<boolean> {
  if (hidden.length === 0 || (await differsBeyond(change, hidden))) return false
  const [before, after] = [change.before, change.after].map(each => ownershipOf(withoutFields(each ?? {}, hidden)))
  if (before !== after) return false
  const verb = cluster.dryRun ? 'would change' : 'changed'
  cluster.warn(`${describe(change.target)} ${verb}, but only inside hidden_fields, so the task reports ok.`)
  return true
}

/** A ConfigMap or Secret, named after its content. Other kinds stay as they are. */
export function withHashedName(manifest: JsonObject): JsonObject {
  const key = ['name', 'generateName'].find(each => dig(manifest, 'metadata', each))
  if (!key || manifest.apiVersion !== 'v1' || (manifest.kind !== 'ConfigMap' && manifest.kind !== 'Secret'))
    return manifest
  return withValue(manifest, ['metadata', key], `${textAt(manifest, 'metadata', key)}-${configHash(manifest)}`)
}
