import { setImmediate } from 'node:timers/promises'

const LONGEST_TURN_MS = 50
let turnBegan = performance.now()

/**
 * Awaiting a resolved promise never reaches the event loop, so work with no I/O would keep signals and timers
 * waiting. Such work awaits this between its steps.
 */
export function yieldToEventLoop(): Promise<void> | undefined {
  if (performance.now() - turnBegan < LONGEST_TURN_MS) return undefined
  return setImmediate().then(() => void (turnBegan = performance.now()))
}
