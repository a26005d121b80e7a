import { isDeepStrictEqual } from 'node:util'
import groupBy from 'lodash/groupBy.js'
import uniqWith from 'lodash/uniqWith.js'
import type { Cluster } from '../../kube/cluster.js'
import type { Change } from '../../kube/object/change.js'
import { describe, uidOf } from '../../kube/object/resource.js'
import { writeBatch } from '../../kube/write/batch.js'
import type { JsonObject } from '../../values/json.js'
import { identityOf, type Document } from '../chart/documents.js'
import { withMarks } from '../chart/marks.js'
import { unlessPodsMayHelp } from './after-pods.js'
import { lastWorking, standing, type History } from './history.js'
import { requireOwnership, wasCreatedAsHook } from './hooks/owner.js'
import { KIND_BY_KIND, locate } from './locate.js'
import { NEEDS_HOOK, needsHook, repairObject } from './repair.js'
import type { Revision } from './revision.js'
import type { Run } from './run.js'
import { writeObject, type WriteOptions } from './write-object.js'

/** How a run writes each of its objects. */
export const writeOptionsOf = ({ recreate, ignored, timeoutMs }: Run): Omit<WriteOptions, 'earlier'> => ({
  recreate,
  ignored,
  goneTimeoutMs: timeoutMs,
})

/** Gives the objects as they are afterwards. `repaired` is the deployed revision, if this only repairs its drift. */
export async function applyObjects(
  run: Run,
  objects: Document[],
  history: History,
  repaired?: Revision,
): Promise<Change[]> {
  const identity = (document: Document): string => identityOf(document, run.namespace)
  const past = standing(history).flatMap(({ contents }) => [...contents.hooks, ...contents.objects])
  const versions = groupBy(past, identity)
  const installed = new Set(lastWorking(history)?.contents.objects.map(identity))

  // Records of 0.1.0 leave out a subchart named crds, whose objects it installed as it does a crds folder's.
  const wasTakenForCrd = ({ source }: Document): boolean =>
    installed.size > 0 && source.includes('/charts/crds/templates/')

  const changes: Change[] = []
  const write = async (cluster: Cluster, document: Document): Promise<Change> => {
    const { target, manifest } = await locate(run, document)
    if (repaired && needsHook(manifest, repaired.record) && !(await cluster.store.get(target))) {
      cluster.warn(`${describe(target)} is not restored. ${NEEDS_HOOK}`)
      return { target, changed: false }
    }
    const earlier = uniqWith(versions[identity(document)]?.map(each => each.object) ?? [], isDeepStrictEqual)
    const isKnown = (live: JsonObject): boolean =>
      installed.has(identity(document)) || wasTakenForCrd(document) || (earlier.length > 0 && wasCreatedAsHook(live))
    const guard = (live: JsonObject): Promise<void> => requireOwnership(run, target, live, isKnown(live))
    const placed = { target, manifest: withMarks(manifest, run) }
    const options = { ...writeOptionsOf(run), earlier, guard }
    const writing = repaired
      ? repairObject(cluster, placed, { ...options, record: repaired.record })
      : writeObject(cluster, placed, options)
    const change = await unlessPodsMayHelp(run, placed, writing)
    if (!change.before) run.plan.created.add(uidOf(change.after))
    return change
  }
  const batch = writeBatch(run.cluster, objects, {
    write,
    grouping: KIND_BY_KIND,
    readFirst: (cluster, document) => locate({ ...run, cluster }, document),
    // What it owned has gone with it.
    isStaleAfter: change => Boolean(change.recreated),
  })
  for await (const change of batch) {
    changes.push(change)
    run.plan.addChange(change, repaired !== undefined)
  }
  return changes
}
