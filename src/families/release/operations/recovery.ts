import { setTimeout as sleep } from 'node:timers/promises'
import { InputError } from '../../../values/input-error.js'
import { objectsAt, textAt } from '../../../values/json.js'
import { readHistory, updateRevision, type History } from '../history.js'
import { POLL_MS } from '../lock.js'
import type { Revision } from '../revision.js'
import type { Run } from '../run.js'

/** Whether a revision was cut off, and so may have left a hook running. */
export const wasInterrupted = (revision: Revision | undefined): boolean =>
  revision?.status === 'failed' && /Interrupted/.test(revision.info('description') ?? '')

/** With the lock held: reads the history, and closes what a run that died has left open in it. */
export async function recoverHistory(run: Run): Promise<History> {
  const history = await waitForHelm(run)
  const deployed = history.findLast(revision => revision.status === 'deployed')
  const recovered: History = []
  for (const revision of history) {
    let closed = revision
    if (revision.isPending) {
      closed = revision.withStatus('failed', `Interrupted while ${revision.status}`)
      run.cluster.warn(`Revision ${revision.version} of ${run.name} was left ${revision.status}, and counts as failed.`)
    } else if (revision.status === 'deployed' && revision !== deployed) closed = revision.withStatus('superseded')
    if (closed !== revision) await updateRevision(run, closed)
    recovered.push(closed)
  }
  return recovered
}

/** Helm's pending record has no holder. It counts as abandoned once it has not changed for a whole timeout. */
async function waitForHelm(run: Run): Promise<History> {
  const timeoutMs = Math.max(run.timeoutMs, run.lockExpiryMs)
  const started = Date.now()
  let first: number | undefined
  for (;;) {
    const history = await readHistory(run.cluster, run.namespace, run.name)
    const latest = history.at(-1)
    if (!latest?.isPending || latest.isOurs || run.cluster.dryRun) return history
    const active = lastActivity(latest)
    if (Date.now() - active > timeoutMs) return history
    if (first === undefined) run.progress(`Waiting for helm, whose revision ${latest.version} is ${latest.status}`)
    first ??= active
    if (Date.now() - started > timeoutMs) {
      // Its clock is ahead of ours, unless the record has changed.
      if (active === first) return history
      throw new InputError(`Another operation is in progress: helm is at work on ${run.name}. Run this again later.`)
    }
    await sleep(4 * POLL_MS, undefined, { signal: run.cluster.signal })
  }
}

function lastActivity(revision: Revision): number {
  const runs = objectsAt(revision.record, 'hooks').flatMap(hook =>
    ['started_at', 'completed_at'].map(key => textAt(hook, 'last_run', key)),
  )
  return Math.max(...[revision.info('last_deployed'), ...runs].map(time => Date.parse(time ?? '') || 0))
}
