import { setTimeout as sleep } from 'node:timers/promises'
import { ApiError, hasTimedOut } from '../object/errors.js'

/** About 12 seconds in all: long enough for an API server to restart. */
const PAUSES_MS = [50, 200, 750, 2000, 4000, 5000]
const LONGEST_RETRY_AFTER_S = 30

/** Pauses before the next attempt, and says whether there is to be one. There is none after a timeout. */
export async function pauseToRetry(error: unknown, retries: number, signal?: AbortSignal): Promise<boolean> {
  const pause = PAUSES_MS[retries]
  if (pause === undefined || hasTimedOut(error)) return false
  const asked = error instanceof ApiError ? error.retryAfterSeconds : undefined
  return sleep(asked ? Math.min(asked, LONGEST_RETRY_AFTER_S) * 1000 : pause, true, { signal })
}

/** Runs an action again after each error that `worthRetrying` accepts, a bounded number of times. */
export async function retrying<T>(
  action: () => Promise<T>,
  worthRetrying: (error: unknown) => boolean,
  signal?: AbortSignal,
): Promise<T> {
  for (let retries = 0; ; retries++) {
    try {
      return await action()
    } catch (error) {
      if (!worthRetrying(error) || !(await pauseToRetry(error, retries, signal))) throw error
    }
  }
}
