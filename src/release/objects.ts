import { isDeepStrictEqual } from 'node:util'
import groupBy from 'lodash/groupBy.js'
import uniqWith from 'lodash/uniqWith.js'
import { uidOf } from '../kube/resource.js'
import { awaitReady } from '../kube/settle.js'
import type { Change } from '../kube/write-path.js'
import { InputError } from '../values/input-error.js'
import { dig, type JsonObject } from '../values/json.js'
import { annotationOf, identityOf, kindOf, type Document } from './documents.js'
import { lastWorking, standing, type History } from './history.js'
import { HOOK_ANNOTATION } from './hook-annotations.js'
import { requireOwnership, withMarks } from './ownership.js'
import { kindByKind, locate } from './placing.js'
import { repairObject } from './repair.js'
import type { Revision } from './revision.js'
import type { Run } from './run.js'
import { writeObject, type WriteOptions } from './write-object.js'

/** How a run writes each of its objects. */
export const writeOptionsOf = ({ recreate, ignored, timeoutMs }: Run): Omit<WriteOptions, 'earlier'> => ({
  recreate,
  ignored,
  goneTimeoutMs: timeoutMs,
})

/** Gives the objects as they are afterwards. With `repaired`, they are those of that deployed revision. */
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

  const changes: Change[] = []
  const apply = async (document: Document): Promise<Change> => {
    const { target, manifest } = await locate(run, document)
    const earlier = uniqWith(versions[identity(document)]?.map(each => each.object) ?? [], isDeepStrictEqual)
    const isKnown = (live: JsonObject): boolean =>
      installed.has(identity(document)) || (earlier.length > 0 && annotationOf(live, HOOK_ANNOTATION) !== undefined)
    const guard = (live: JsonObject): void => requireOwnership(run, target, live, isKnown(live))
    const placed = { target, manifest: withMarks(manifest, run) }
    const options = { ...writeOptionsOf(run), earlier, guard }
    const change = await (repaired
      ? repairObject(run.cluster, placed, { ...options, record: repaired.record })
      : writeObject(run.cluster, placed, options))
    if (change.before && earlier.length === 0 && uidOf(change.after)) run.plan.adopted.add(uidOf(change.after))
    return change
  }
  await kindByKind(objects, apply, change => {
    changes.push(change)
    run.plan.addChange(change, repaired !== undefined)
  })
  return changes
}

/** A Job that removes itself when it has finished. Its absence is no drift. */
export const isFleeting = (document: Document): boolean =>
  kindOf(document) === 'Job' && dig(document.object, 'spec', 'ttlSecondsAfterFinished') != null

/** With `wait`: waits until all are ready. */
export async function awaitObjects(run: Run, objects: Document[]): Promise<void> {
  if (!run.wait || run.isTrial) return
  const deadline = Date.now() + run.timeoutMs
  for (const document of objects.filter(each => !isFleeting(each))) {
    const { target } = await locate(run, document)
    const timeoutMs = Math.max(deadline - Date.now(), 0)
    const { failure } = await awaitReady(run.cluster, target, { timeoutMs, progress: run.progress })
    if (failure) throw new InputError(failure)
  }
}
