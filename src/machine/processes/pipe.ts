import type { ChildProcessWithoutNullStreams } from 'node:child_process'
import os from 'node:os'
import type { Readable, Writable } from 'node:stream'
import { InputError, reasonOf } from '../../values/input-error.js'
import { endIfKilled, signalGroup } from '../cleanup-on-kill.js'

/** A running program that we talk to. */
export interface Pipe {
  stdin: Writable
  stdout: Readable
  stderr: Readable
  /** Its status as in Python, once its output has been read. Rejects if it cannot be started. */
  ended: Promise<number>
  /** Closes its input, and then signals it until it ends. */
  stop(afterMs?: number): void
}

const GRACE_MS = 2000
/** What it has left in the background, such as ssh's shared connection, may hold its stderr open. */
const STDERR_MS = 100

export function pipeOf(child: ChildProcessWithoutNullStreams, { isGroup }: { isGroup: boolean }): Pipe {
  const { stdin, stdout, stderr } = child
  const release = endIfKilled(child, { isGroup })
  const timers: NodeJS.Timeout[] = []
  let isOver = false
  const later = (ms: number, act: () => unknown): unknown => isOver || timers.push(setTimeout(act, ms))
  const send = (signal: NodeJS.Signals): unknown => (isGroup ? signalGroup(child, signal) : child.kill(signal))
  // Its exit says more than a broken pipe does.
  stdin.on('error', () => undefined)
  let awaited = 2
  const onEnd = (): unknown => --awaited || later(STDERR_MS, () => stderr.destroy())
  child.once('exit', onEnd)
  stdout.once('close', onEnd)
  const ended = new Promise<number>((resolve, reject) => {
    child.on('error', error => reject(new InputError(`Cannot run ${child.spawnfile}: ${reasonOf(error)}.`)))
    child.on('close', (status, signal) => resolve(status ?? -os.constants.signals[signal ?? 'SIGKILL']))
  }).finally(() => {
    isOver = true
    timers.forEach(clearTimeout)
    release()
  })
  return {
    stdin,
    stdout,
    stderr,
    ended,
    stop(afterMs = 0) {
      stdin.end()
      stdout.resume()
      later(afterMs, () => send('SIGTERM'))
      later(afterMs + GRACE_MS, () => [send('SIGKILL'), stdout.destroy()])
    },
  }
}
