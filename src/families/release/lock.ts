import { randomBytes } from 'node:crypto'
import os from 'node:os'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Target } from '../../kube/object/resource.js'
import { readThenWrite } from '../../kube/write/read-then-write.js'
import { InputError, messageOf } from '../../values/input-error.js'
import { textAt, type JsonObject } from '../../values/json.js'
import { annotationOf } from '../chart/documents.js'
import { forCleanup, type Run } from './run.js'

const [HOLDER, RENEWED, EXPIRY] = ['trueup/holder', 'trueup/renewed', 'trueup/expiry-seconds']
export const POLL_MS = 250
/** How far the holder's clock is allowed to be behind ours. */
const CLOCK_SKEW_MS = 300_000

export const lockName = (release: string): string => `trueup.lock.${release}`

/** A Secret and not a Lease, so that whoever may keep a release's history may lock it. */
async function lockTarget({ cluster, namespace, name }: Run): Promise<Target> {
  return { resource: await cluster.require('v1', 'Secret'), namespace, name: lockName(name) }
}

export async function holderOfLock(run: Run): Promise<string | undefined> {
  return annotationOf(await run.cluster.store.get(await lockTarget(run)), HOLDER)
}

const lockFor = (run: Run, holder: string): JsonObject => ({
  apiVersion: 'v1',
  kind: 'Secret',
  type: 'trueup/lock.v1',
  metadata: {
    name: lockName(run.name),
    annotations: { [HOLDER]: holder, [RENEWED]: new Date().toISOString(), [EXPIRY]: String(run.lockExpiryMs / 1000) },
  },
})

/** Does `work` as the only run on the release. Its signal aborts if the lock is lost. */
export async function withLock(run: Run, work: (locked: Run) => Promise<void>): Promise<void> {
  if (run.cluster.dryRun) return work(run)
  const holder = `process ${process.pid} on ${os.hostname()} (${randomBytes(4).toString('hex')})`
  const target = await lockTarget(run)
  const [lost, finished] = [new AbortController(), new AbortController()]
  let renewing: Promise<void> | undefined
  try {
    await acquire(run, target, holder)
    const cluster = run.cluster.until(AbortSignal.any([run.cluster.signal, lost.signal]))
    const renewer = run.cluster.until(AbortSignal.any([cluster.signal, finished.signal]))
    renewing = keepRenewed({ ...run, cluster: renewer }, target, holder, lost)
    await work({ ...run, cluster })
  } finally {
    finished.abort()
    await renewing
    await readThenWrite(forCleanup(run).cluster, target, live =>
      annotationOf(live, HOLDER) === holder ? { verb: 'delete', body: {} } : undefined,
    ).catch((error: unknown) => {
      if (renewing) run.cluster.warn(`The lock of ${run.name} is left to expire: ${messageOf(error)}`)
    })
  }
}

async function acquire(run: Run, target: Target, holder: string): Promise<void> {
  const started = performance.now()
  const expiryOf = (lock?: JsonObject): number => Number(annotationOf(lock, EXPIRY)) * 1000 || run.lockExpiryMs
  let seen = { version: '', since: started, times: 0 }
  // Clocks differ, so a lock has expired when we ourselves have seen it go unrenewed, or when it is very old.
  const hasExpired = (lock: JsonObject): boolean => {
    const version = textAt(lock, 'metadata', 'resourceVersion') ?? ''
    if (version !== seen.version) seen = { version, since: performance.now(), times: seen.times + 1 }
    const age = Date.now() - Date.parse(annotationOf(lock, RENEWED) ?? '')
    return performance.now() - seen.since > expiryOf(lock) || age > expiryOf(lock) + CLOCK_SKEW_MS
  }
  for (let isFirst = true; ; isFirst = false) {
    const { after: lock } = await readThenWrite(
      isFirst ? run.cluster.expectingNo(target) : run.cluster,
      target,
      live =>
        !live || hasExpired(live) ? { verb: live ? 'replace' : 'create', body: lockFor(run, holder) } : undefined,
    )
    const other = annotationOf(lock, HOLDER)
    if (other === holder) return
    // Giving up takes a renewal as proof that the holder is alive, however short the timeout.
    if (performance.now() - started > run.timeoutMs && seen.times > 1) {
      throw new InputError(
        `Another operation is in progress on the release ${run.name}: it is locked by ${other}. ` +
          "Run this again when that has finished, or raise 'timeout'.",
      )
    }
    if (isFirst) run.progress(`Waiting for the lock of ${run.name}, held by ${other}`)
    await sleep(POLL_MS, undefined, { signal: run.cluster.signal })
  }
}

async function keepRenewed(run: Run, target: Target, holder: string, lost: AbortController): Promise<void> {
  const { cluster, lockExpiryMs } = run
  const lose = (why: string): void => lost.abort(new InputError(`Interrupted: the lock of ${run.name} ${why}.`))
  const watchdog = setTimeout(() => lose('could not be renewed in time'), lockExpiryMs)
  while (!cluster.signal.aborted) {
    try {
      await sleep(lockExpiryMs / 4, undefined, { signal: cluster.signal })
      const { after } = await readThenWrite(cluster, target, live =>
        annotationOf(live, HOLDER) === holder ? { verb: 'replace', body: lockFor(run, holder) } : undefined,
      )
      if (annotationOf(after, HOLDER) === holder) watchdog.refresh()
      else lose('was taken away')
    } catch {
      // The next turn tries again, and the watchdog judges when it is too late.
    }
  }
  clearTimeout(watchdog)
}
