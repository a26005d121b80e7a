import { setImmediate } from 'node:timers/promises'

const LONGEST_TURN_MS = 50
let turnBegan = performance.now()
/** Shared, so that all who wait go on together. With one each, the first would have the next turn to itself. */
let nextTurn: Promise<void> | undefined

/**
 * Awaiting a resolved promise never reaches the event loop, so work with no I/O would keep signals and timers
 * waiting. Such work awaits this between its steps.
 */
export function yieldToEventLoop(): Promise<void> | undefined {
  if (performance.now() - turnBegan < LONGEST_TURN_MS) return undefined
  return (nextTurn ??= setImmediate().then(() => {
    turnBegan = performance.now()
    nextTurn = undefined
  }))
}
