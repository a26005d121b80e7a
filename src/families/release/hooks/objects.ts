import type { Change } from '../../../kube/object/change.js'
import type { Placed } from '../../../kube/object/manifests.js'
import { readinessOf, type Verdict } from '../../../kube/object/readiness.js'
import { isCrd, isTerminating, isKind, uidOf, type Resource, type Target } from '../../../kube/object/resource.js'
import { awaitReady, type WaitResult } from '../../../kube/wait/ready.js'
import { explaining } from '../../../kube/write/explain.js'
import { dig, textAt, type JsonObject } from '../../../values/json.js'
import type { Hook } from '../../chart/hook-annotations.js'
import { unlessPodsMayHelp } from '../after-pods.js'
import { writeOptionsOf } from '../objects.js'
import { awaitRemoval, deleteIf } from '../removal.js'
import type { Run } from '../run.js'
import { writeObject } from '../write-object.js'
import { isPermanent, requireOwnership, wasCreatedAsHook, withHookMark } from './owner.js'

export const isRunnable = (resource: Resource): boolean =>
  isKind(resource, 'batch', 'Job') || isKind(resource, '', 'Pod')

/** `ready` once a Job or a Pod has succeeded, or a CRD is established. */
export function outcomeOf(object: JsonObject | undefined): Verdict {
  if (!object) return { state: 'failed', message: 'it was deleted before it had finished' }
  if (object.kind !== 'Pod')
    return readinessOf(object, { type: object.kind === 'Job' ? 'Complete' : 'Established', status: 'True' })
  const verdict = readinessOf(object)
  const phase = textAt(object, 'status', 'phase')
  if (phase === 'Failed' && verdict.state !== 'failed') return { state: 'failed', message: 'it has failed' }
  return verdict.state === 'ready' && phase !== 'Succeeded' ? { state: 'waiting', message: 'it is running' } : verdict
}

/** Creates a hook's object, in place of any that an earlier run has left. `resumes` lets one that still runs finish. */
export async function startHook(run: Run, hook: Hook, placed: Placed, resumes: boolean): Promise<Change> {
  const { target } = placed
  const guard = (live: JsonObject): Promise<void> => requireOwnership(run, target, live, wasCreatedAsHook(live))
  const live = await explaining(target, run.cluster.store.get(target))
  if (live) {
    await guard(live)
    const runs = isRunnable(target.resource)
    if (runs && resumes && outcomeOf(live).state === 'waiting' && !isTerminating(live))
      return { target, changed: false, before: live, after: live }
    // An old Job or Pod would not run again. A volume is deleted only if a delete policy says so.
    const isDefault = hook.deletePolicies.length === 0 && !target.resource.kind.startsWith('PersistentVolume')
    if (runs || isDefault || hook.deletePolicies.includes('before-hook-creation'))
      await deleteHook(run, { target, after: live })
  }
  const marked = { target, manifest: withHookMark(run, target, placed.manifest) }
  const writing = writeObject(run.cluster, marked, { ...writeOptionsOf(run), earlier: [], guard })
  return unlessPodsMayHelp(run, marked, writing)
}

/** Deletes that very object, and not one that has taken its name since. */
export async function deleteHook(run: Run, { target, after }: Pick<Change, 'target' | 'after'>): Promise<void> {
  if (isPermanent(target)) return
  const removal = deleteIf(run.cluster, target, live => uidOf(live) === uidOf(after))
  const change = await explaining(target, removal)
  await awaitRemoval(run, change.changed ? [change] : [])
}

/** Undefined if there is nothing to wait for. */
export async function awaitHook(run: Run, hook: Hook, target: Target): Promise<WaitResult | undefined> {
  if (run.cluster.dryRun || !(isRunnable(target.resource) || isCrd(target.resource))) return undefined
  const mayVanish = dig(hook.object, 'spec', 'ttlSecondsAfterFinished') != null
  const readiness = (object: JsonObject | undefined): Verdict => {
    if (object || !mayVanish) return outcomeOf(object)
    run.cluster.warn(
      `The hook ${target.name} removed itself before its outcome was seen. Raise ttlSecondsAfterFinished.`,
    )
    return { state: 'ready', message: 'it has gone' }
  }
  return awaitReady(run.cluster, target, { timeoutMs: run.timeoutMs, progress: run.progress, readiness })
}
