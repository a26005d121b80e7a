import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import which from 'which'
import { InputError, reasonOf } from '../../values/input-error.js'
import { untilAborted } from '../until-aborted.js'

interface Caller {
  signal: AbortSignal
  env: NodeJS.ProcessEnv
  warn(message: string): void
}

/** Helm holds its lock while it fetches an index, which may take two minutes. */
const LOCK_WAIT_SECONDS = 150

/** Programs that call flock(2) on their standard input. macOS has only the second. */
const LOCKERS = { flock: ['0'], perl: ['-e', 'flock(STDIN, 2) or exit 1'] }

const queues = new Map<string, Promise<unknown>>()

/** A play's hosts run at the same time. Their tasks on one subject take turns, so that each sees what the last did. */
export function inTurn<Result>(subject: string, { signal }: Caller, work: () => Promise<Result>): Promise<Result> {
  const earlier = queues.get(subject) ?? Promise.resolve()
  const result = untilAborted(earlier, signal).then(work)
  queues.set(
    subject,
    Promise.allSettled([earlier, result]).then(() => undefined),
  )
  return result
}

/**
 * Holds flock(2) on a file, as helm does. Node cannot call it, so a child locks a descriptor that it shares with us.
 * The lock outlives the child, and ends when we close the descriptor or are killed.
 */
export async function withFileLock<Result>(file: string, ctx: Caller, work: () => Promise<Result>): Promise<Result> {
  const descriptor = openLockFile(file)
  try {
    await lock(descriptor, file, ctx)
    return await work()
  } finally {
    fs.closeSync(descriptor)
  }
}

function openLockFile(file: string): number {
  try {
    return fs.openSync(file, 'a+', 0o600)
  } catch (error) {
    throw new InputError(`Cannot open helm's lock ${file}: ${reasonOf(error)}.`)
  }
}

async function lock(descriptor: number, file: string, ctx: Caller): Promise<void> {
  const [locker] = Object.entries(LOCKERS).flatMap(([name, args]) => {
    const program = which.sync(name, { path: `${ctx.env.PATH}:/usr/bin:/bin`, nothrow: true })
    return program ? [{ program, args }] : []
  })
  if (!locker)
    return ctx.warn(`Continuing without helm's lock ${file}. Install flock or perl, so that it can be taken.`)
  const child = spawn(locker.program, locker.args, {
    stdio: [descriptor, 'ignore', 'ignore'],
    timeout: LOCK_WAIT_SECONDS * 1000,
  })
  try {
    const [status] = (await untilAborted(once(child, 'exit'), ctx.signal)) as [number | null]
    if (child.killed)
      throw new InputError(`Another process has held ${file} for ${LOCK_WAIT_SECONDS} s. Try again when it has ended.`)
    if (status !== 0) throw new InputError(`Cannot lock ${file}. Keep helm's settings on a file system that has locks.`)
  } finally {
    child.kill()
  }
}
