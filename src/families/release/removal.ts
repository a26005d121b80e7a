import partition from 'lodash/partition.js'
import uniqBy from 'lodash/uniqBy.js'
import type { Cluster } from '../../kube/cluster.js'
import { isRefusal } from '../../kube/forecast/refusals.js'
import type { Change } from '../../kube/object/change.js'
import { describe, isTerminating, uidOf, type Target } from '../../kube/object/resource.js'
import { awaitAllGone } from '../../kube/wait/ready.js'
import { writeBatch } from '../../kube/write/batch.js'
import { explaining } from '../../kube/write/explain.js'
import { readThenWrite } from '../../kube/write/read-then-write.js'
import type { JsonObject } from '../../values/json.js'
import { identityOf, type Document } from '../chart/documents.js'
import { inUninstallOrder, isCustom } from '../chart/kind-order.js'
import { isMarkedToKeep, isOwnedBy, outlastsPruning, ownerOf } from '../chart/marks.js'
import { podsMayHaveRun } from './after-pods.js'
import { collateralOf, isNamespace } from './collateral.js'
import { standing, type History } from './history.js'
import { KIND_BY_KIND, locateOld } from './locate.js'
import type { PlanEntry } from './operations/plan.js'
import type { Run } from './run.js'

/** Deletes an object as helm does, if it exists and `isUnwanted` says so. */
export const deleteIf = (
  cluster: Cluster,
  target: Target,
  isUnwanted: (live: JsonObject) => boolean | Promise<boolean>,
): Promise<Change> =>
  readThenWrite(cluster, target, async live =>
    live && (await isUnwanted(live)) ? { verb: 'delete', body: { propagationPolicy: 'Background' } } : undefined,
  )

/** Every object that the release may have on the cluster, as it was last written. */
export const objectsOf = (history: History, namespace: string): Document[] =>
  uniqBy(
    standing(history)
      .toReversed()
      .flatMap(revision => revision.contents.objects),
    each => identityOf(each, namespace),
  )

/**
 * Deletes the objects that the release owns, and gives those that are now terminating. `spared` are the
 * uids of objects that live on under another API group.
 */
export async function removeObjects(
  run: Run,
  documents: Document[],
  action: 'prune' | 'delete',
  spared = new Set<unknown>(),
): Promise<Change[]> {
  const terminating: Change[] = []
  const write = async (cluster: Cluster, document: Document): Promise<PlanEntry | undefined> => {
    const target = await locateOld(run, document)
    if (!target) return undefined
    let isKept = false
    const change = await explaining(
      target,
      deleteIf(cluster, target, async live => {
        if ((uidOf(live) && spared.has(uidOf(live))) || isTerminating(live)) return false
        isKept = await mustStay(run, target, document, live, action)
        return !isKept
      }).catch((error: unknown): Change => {
        if (!podsMayHaveRun(run) || !isRefusal(error)) throw error
        cluster.cannotForecast()
        return { target, changed: true, before: document.object }
      }),
    )
    if (change.changed || isTerminating(change.after)) terminating.push(change)
    return change.changed ? { action, target, change } : isKept ? { action: 'keep', target } : undefined
  }
  const remove = async (some: Document[]): Promise<void> => {
    for await (const step of writeBatch(run.cluster, some, { grouping: KIND_BY_KIND, write }))
      if (step) run.plan.steps.push(step)
  }

  const [custom, builtIn] = partition(inUninstallOrder(documents), isCustom)
  await remove(custom)
  // Their finalizers may need an operator that is about to be deleted.
  if (builtIn.length) await awaitRemoval(run, terminating)
  await remove(builtIn)
  return terminating
}

async function mustStay(run: Run, target: Target, old: Document, live: JsonObject, action: string): Promise<boolean> {
  if (outlastsPruning(live) || (action === 'delete' && isMarkedToKeep(old.object))) return true
  const reason = await reasonToStay(run, target, live, action)
  if (reason) run.cluster.announce(`${describe(target)} is not deleted: ${reason}.`)
  return reason !== undefined
}

async function reasonToStay(run: Run, target: Target, live: JsonObject, action: string): Promise<string | undefined> {
  if (!isOwnedBy(live, run))
    return `it ${ownerOf(live) ? `now belongs to the release ${ownerOf(live)}` : "does not bear the release's marks"}`
  if (run.isUndo && !run.plan.created.has(uidOf(live))) return 'it was there before this run'
  if (action === 'prune' && isNamespace(target.resource) && target.name === run.namespace)
    return 'it holds the release itself'
  return collateralOf(run, target, live)
}

export async function awaitRemoval(run: Run, terminating: Change[]): Promise<void> {
  if (run.cluster.dryRun) return
  await awaitAllGone(run.cluster, terminating, { timeoutMs: run.timeoutMs, progress: run.progress })
}
