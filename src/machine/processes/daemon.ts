import { spawn, type ChildProcessByStdio, type SpawnOptions } from 'node:child_process'
import type { Readable } from 'node:stream'
import { endIfKilled, signalGroup, startCleanupShell } from '../cleanup-on-kill.js'

export interface Daemon {
  child: ChildProcessByStdio<null, Readable, Readable>
  /** Resolves once it has ended or failed to start, and all its output is read. */
  ended: Promise<unknown>
  stop(): Promise<void>
}

/** Starts a server, such as `kubectl proxy`, that cannot outlive this process. `env` is laid over our own. */
export function startDaemon(program: string, args: string[], { env, cwd }: SpawnOptions): Daemon {
  startCleanupShell()
  const child = spawn(program, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
    // Its own group, so that its children can be ended with it.
    detached: true,
  })
  child.once('exit', endIfKilled(child, { isGroup: true })).once('exit', () => signalGroup(child, 'SIGKILL'))
  const ended = new Promise(resolve => child.on('error', () => undefined).once('close', resolve))
  const stop = async (): Promise<void> => {
    if (child.pid) child.kill('SIGKILL')
    await ended
  }
  return { child, ended, stop }
}
