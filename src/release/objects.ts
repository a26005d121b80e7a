import { isDeepStrictEqual } from 'node:util'
import groupBy from 'lodash/groupBy.js'
import uniqWith from 'lodash/uniqWith.js'
import { converge, type Adopt } from '../kube/converge.js'
import { explaining } from '../kube/failure.js'
import type { Placed } from '../kube/manifests.js'
import { uidOf } from '../kube/resource.js'
import { awaitReady } from '../kube/settle.js'
import type { Change } from '../kube/write-path.js'
import { adoptOwnedFields } from '../openshift/owned-fields.js'
import { InputError } from '../values/input-error.js'
import { dig, type JsonObject } from '../values/json.js'
import { annotationOf, identityOf, kindOf, type Document } from './documents.js'
import { lastWorking, standing, type History } from './history.js'
import { HOOK_ANNOTATION } from './hook-annotations.js'
import { requireOwnership, withMarks } from './ownership.js'
import { keepCertificates } from './placeholders.js'
import { kindByKind, locate } from './placing.js'
import type { Run } from './run.js'

/** Under another name, our writes would be conflicts to Helm 4's server-side apply. */
export const AS_HELM = { fieldManager: 'helm' }

/** A three-way merge against the manifests in the history, so that no object carries a copy of its own. */
export async function applyObject(
  run: Run,
  placed: Placed,
  earlier: JsonObject[],
  isKnown: (live: JsonObject) => boolean,
): Promise<Change> {
  const { cluster, recreate, ignored, timeoutMs: goneTimeoutMs } = run
  const { target, manifest } = placed
  const adopter = async (live: JsonObject): Promise<Adopt> => {
    requireOwnership(run, target, live, isKnown(live))
    const adopt = await adoptOwnedFields(cluster, placed, live, earlier.at(-1) ?? {})
    return object => keepCertificates(adopt(object), live)
  }
  const options = { method: 'apply', query: AS_HELM, earlier, recreate, ignored, adopter, goneTimeoutMs } as const
  return explaining(target, converge(cluster, target, manifest, options))
}

/** Gives the objects as they are afterwards. */
export async function applyObjects(
  run: Run,
  objects: Document[],
  history: History,
  isDrift = false,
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
    const change = await applyObject(run, { target, manifest: withMarks(manifest, run) }, earlier, isKnown)
    if (change.before && earlier.length === 0 && uidOf(change.after)) run.plan.adopted.add(uidOf(change.after))
    return change
  }
  await kindByKind(objects, apply, change => {
    changes.push(change)
    run.plan.addChange(change, isDrift)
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
