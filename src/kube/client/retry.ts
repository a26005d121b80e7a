import { setTimeout as sleep } from 'node:timers/promises'
import { ApiError, hasTimedOut } from '../object/errors.js'

/** About 12 seconds in all: long enough for an API server to restart. */
const PAUSES_MS = [50, 200, 750, 2000, 4000, 5000]
const LONGEST_RETRY_AFTER_S = 30

/** Runs an action again after each error that `worthRetrying` accepts, a bounded number of times. Never after a time-out. */
export async function retrying<T>(
  action: () => Promise<T>,
  worthRetrying: (error: unknown) => boolean,
  signal?: AbortSignal,
): Promise<T> {
  for (const pause of PAUSES_MS) {
    try {
      return await action()
    } catch (error) {
      if (hasTimedOut(error) || !worthRetrying(error)) throw error
      const asked = error instanceof ApiError ? error.retryAfterSeconds : undefined
      await sleep(asked ? Math.min(asked, LONGEST_RETRY_AFTER_S) * 1000 : pause, undefined, { signal })
    }
  }
  return action()
}
