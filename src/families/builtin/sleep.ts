import { setTimeout } from 'node:timers/promises'
import type { ModuleContext } from '../../module/define.js'

/** Waits, and says each second how long is left. */
export async function countDown(ctx: ModuleContext, seconds: number, label: string): Promise<void> {
  const end = performance.now() + seconds * 1000
  for (let left = seconds * 1000; left > 0; left = end - performance.now()) {
    ctx.progress(`${label}: ${Math.ceil(left / 1000)} s left`)
    await sleep(Math.min(left, 1000), ctx.signal)
  }
}

/** Unlike Node's, it throws the signal's own reason. */
export const sleep = (milliseconds: number, signal: AbortSignal): Promise<void> =>
  setTimeout(milliseconds, undefined, { signal }).catch(() => signal.throwIfAborted())
