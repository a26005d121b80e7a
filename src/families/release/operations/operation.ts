import { isDeepStrictEqual } from 'node:util'
import { isCrd } from '../../../kube/object/resource.js'
import { InputError, messageOf } from '../../../values/input-error.js'
import { readHistory, type History } from '../history.js'
import { holderOfLock, withLock } from '../lock.js'
import type { Run } from '../run.js'
import { ReleasePlan } from './plan.js'
import { recoverHistory } from './recovery.js'

/** What is to be done to a release, given its history. */
export interface Operation {
  /** Before the lock is taken. */
  prepare?(run: Run): Promise<void>
  perform(run: Run): Promise<void>
  /** After the lock is released; also when there was nothing to perform. */
  conclude?(run: Run): Promise<void>
}

export type Choose = (history: History) => Operation | Promise<Operation>

/** Dry-runs an operation, and then does it under the lock. With nothing to do, it writes nothing, not even the lock. */
export async function runOperation(run: Run, choose: Choose): Promise<void> {
  const [history, holder] = await Promise.all([readHistory(run.cluster, run.namespace, run.name), holderOfLock(run)])
  run.plan.latest = history.at(-1)
  if (holder && run.cluster.dryRun) run.cluster.warn(`The release ${run.name} is locked by ${holder}, and may change.`)
  let operation = await choose(history)
  if ((await wouldChange(run, operation)) || holder) {
    await operation.prepare?.(run)
    await withLock(run, async locked => {
      const fresh = await recoverHistory(locked)
      run.plan.latest = fresh.at(-1)
      // A chart may ask whether its own CRDs are served.
      const hasNewKinds = run.plan.steps.some(step => isCrd(step.target.resource))
      if (hasNewKinds || !isDeepStrictEqual(fresh.map(summary), history.map(summary))) {
        operation = await choose(fresh)
        await wouldChange(locked, operation)
      }
      await operation.perform(locked)
    })
  }
  await operation.conclude?.(run)
}

const summary = (revision: History[number]): unknown => revision.summary()

/** The whole operation as dry runs, so that one bad object stops it before anything is written. */
async function wouldChange(run: Run, operation: Operation): Promise<boolean> {
  const pass = { ...run, cluster: run.cluster.asDryRun(), plan: new ReleasePlan(), isDryRunPass: true }
  try {
    await operation.prepare?.(pass)
    await operation.perform(pass)
    await operation.conclude?.(pass)
  } catch (error) {
    throw error instanceof InputError && !run.plan.changed
      ? new InputError(`Nothing was changed. ${messageOf(error)}`)
      : error
  }
  return pass.plan.changed
}
