import { spawn } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import { join } from 'shlex'
import { pipeOf, type Pipe } from '../machine/processes/pipe.js'
import { InputError } from '../values/input-error.js'
import { NeedsTerminal } from './become.js'
import { Handshake } from './handshake.js'
import { podCommand } from './pod.js'
import { sshCommand } from './ssh.js'
import { Unreachable, type Command, type Target } from './target.js'

export interface PipeOptions {
  /** How many bytes the line will be sent, if it reads to the end of its input. */
  inputSize?: number
  /** Runs the line on a terminal. It is then hung up on when the pipe closes. */
  onTerminal?: boolean
}

/** The targets whose sudo or su has asked for a terminal. Each refusal is logged there, so we provoke only one. */
const needingTerminal = new Set<string>()

export function startCommand(
  { words: [program = '', ...args], env: more, isDetached = false }: Command,
  env: NodeJS.ProcessEnv,
): Pipe {
  return pipeOf(spawn(program, args, { env: { ...env, ...more }, detached: isDetached }), { isGroup: isDetached })
}

/** Hands a line to the target's login shell as it is, so that it suits a device that has no sh. There is no `become`. */
export function startLine({ connection }: Target, line: string, env: NodeJS.ProcessEnv, onTerminal = false): Pipe {
  // sudo must not take our terminal over.
  if (connection.kind === 'local') return startCommand({ words: ['/bin/sh', '-c', line], isDetached: true }, env)
  if (connection.kind === 'plugin')
    throw new InputError(`The connection '${connection.connection.name}' gives no pipe.`)
  const command =
    connection.kind === 'ssh' ? sshCommand(connection, line, onTerminal) : podCommand(connection, line, env)
  return startCommand(command, env)
}

/** Runs a line of sh as the target's user. Once it resolves, both ends of the pipe are that line's alone. */
export async function openPipe(
  target: Target,
  line: string,
  env: NodeJS.ProcessEnv,
  signal?: AbortSignal,
  { inputSize, onTerminal = false }: PipeOptions = {},
): Promise<Pipe> {
  const { connection, become, host } = target
  const ssh = connection.kind === 'ssh' ? connection : undefined
  const key = JSON.stringify([host, ssh?.user, become?.method, become?.program])
  for (let attempt = 0; ;) {
    signal?.throwIfAborted()
    // A terminal that passes each byte on as it is. It has no end of input.
    const isRaw = !onTerminal && needingTerminal.has(key)
    const handshake = new Handshake(target, isRaw ? withInputOf(inputSize, line) : line)
    const script = isRaw ? `stty raw -echo -iexten; ${handshake.script}` : handshake.script
    const pipe = startLine(target, ssh ? join(['/bin/sh', '-c', script]) : script, env, isRaw || onTerminal)
    try {
      const opened = await handshake.complete(pipe, isRaw || onTerminal, signal)
      return isRaw ? { ...opened, stop: () => opened.stop() } : opened
    } catch (error) {
      // Nothing has run yet, so it is safe to try again. A refused password may lock the account.
      const mayPass = error instanceof Unreachable && !error.message.includes('Permission denied')
      if (error instanceof NeedsTerminal && ssh?.usesTerminal && !isRaw && !onTerminal) needingTerminal.add(key)
      else if (!mayPass || !ssh || attempt >= ssh.retries) throw error
      else await sleep(Math.min(2 ** attempt++ - 1, 30) * 1000, undefined, { signal })
    }
  }
}

function withInputOf(size: number | undefined, line: string): string {
  if (size === undefined) return line
  return `${size ? `head -c ${size}` : 'true'} | ${join(['/bin/sh', '-c', line])}`
}
