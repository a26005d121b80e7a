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
import { standing, type History } from './history.js'
import { collateralOf, isNamespace } from './occupants.js'
import type { Step } from './operations/plan.js'
import { KIND_BY_KIND, locateOld } from './placing.js'
import type { Run } from './run.js'
import { isPastPrograms } from './unforeseen.js'

export const IN_BACKGROUND = { verb: 'delete', body: { propagationPolicy: 'Background' } } as const

/** Every object that the release may have on the cluster, as it was last written. */
export const objectsOf = (history: History, namespace: string): Document[] =>
  uniqBy(
    standing(history)
      .toReversed()
      .flatMap(revision => revision.contents.objects),
    each => identityOf(each, namespace),
  )

/**
 * Deletes those of the objects that are the release's to delete, and gives what is on its way out. `spared` are the
 * uids of objects that live on under another API group.
 */
export async function removeObjects(
  run: Run,
  documents: Document[],
  action: 'prune' | 'delete',
  spared = new Set<unknown>(),
): Promise<Change[]> {
  const going: Change[] = []
  const write = async (cluster: Cluster, document: Document): Promise<Step | undefined> => {
    const target = await locateOld(run, document)
    if (!target) return undefined
    let isKept = false
    const change = await explaining(
      target,
      readThenWrite(cluster, target, async live => {
        if (!live || (uidOf(live) && spared.has(uidOf(live))) || isTerminating(live)) return undefined
        isKept = await mustStay(run, target, document, live, action)
        return isKept ? undefined : IN_BACKGROUND
      }).catch((error: unknown): Change => {
        if (!isPastPrograms(run) || !isRefusal(error)) throw error
        cluster.cannotForecast()
        return { target, changed: true, before: document.object }
      }),
    )
    if (change.changed || isTerminating(change.after)) going.push(change)
    return change.changed ? { action, target, change } : isKept ? { action: 'keep', target } : undefined
  }
  const remove = async (some: Document[]): Promise<void> => {
    for await (const step of writeBatch(run.cluster, some, { ...KIND_BY_KIND, write }))
      if (step) run.plan.steps.push(step)
  }

  const [custom, builtIn] = partition(inUninstallOrder(documents), isCustom)
  await remove(custom)
  // Their finalizers may need an operator that is about to go.
  if (builtIn.length) await awaitRemoval(run, going)
  await remove(builtIn)
  return going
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

export async function awaitRemoval(run: Run, going: Change[]): Promise<void> {
  if (run.cluster.dryRun) return
  await awaitAllGone(run.cluster, going, { timeoutMs: run.timeoutMs, progress: run.progress })
}
