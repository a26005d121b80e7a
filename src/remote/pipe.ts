import { spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { join } from 'shlex'
import { pipeOf, type Pipe } from '../machine/processes/pipe.js'
import { InputError } from '../values/input-error.js'
import { escalate, type Escalation } from './become.js'
import { podCommand } from './pod.js'
import { sshCommand } from './ssh.js'
import { Unreachable, type Command, type Target } from './target.js'

/** What a login script may print before we give up looking for our mark. */
const MOST_BANNER = 2 ** 20

export function startCommand(
  { words: [program = '', ...args], env: more }: Command,
  env: NodeJS.ProcessEnv,
  isLocal = false,
): Pipe {
  // ssh may ask at the terminal for a passphrase, or about a host's key. sudo must not take the terminal over.
  return pipeOf(spawn(program, args, { env: { ...env, ...more }, detached: isLocal }), { isGroup: isLocal })
}

/** Hands a line to the target's login shell as it is, so that it suits a device that has no sh. There is no `become`. */
export function startLine({ connection }: Target, line: string, env: NodeJS.ProcessEnv): Pipe {
  if (connection.kind === 'local') return startCommand({ words: ['/bin/sh', '-c', line] }, env, true)
  return startCommand(connection.kind === 'ssh' ? sshCommand(connection, line) : podCommand(connection, line), env)
}

/** Runs a line of sh as the target's user. Once it resolves, both ends of the pipe are that line's alone. */
export async function openPipe(
  target: Target,
  line: string,
  env: NodeJS.ProcessEnv,
  signal?: AbortSignal,
): Promise<Pipe> {
  const { connection } = target
  for (let attempt = 0; ; attempt++) {
    try {
      return await logIn(target, line, env, signal)
    } catch (error) {
      // Nothing has run yet, so it is safe to try again. A refused password may lock the account.
      const mayPass = error instanceof Unreachable && !error.message.includes('Permission denied')
      if (!mayPass || connection.kind !== 'ssh' || attempt >= connection.retries) throw error
      await sleep(Math.min(2 ** attempt - 1, 30) * 1000, undefined, { signal })
    }
  }
}

function logIn(target: Target, line: string, env: NodeJS.ProcessEnv, signal?: AbortSignal): Promise<Pipe> {
  const { become, connection } = target
  const key = randomBytes(8).toString('hex')
  const [loggedIn, begun] = [`trueup-login-${key}\n`, `trueup-begin-${key}\n`]
  const own = `echo ${begun.trim()}; ${line}`
  const escalation: Escalation | undefined = become && escalate(become, own, key)
  const script = escalation ? `echo ${loggedIn.trim()}; ${escalation.line}` : own
  signal?.throwIfAborted()
  const pipe = startLine(target, connection.kind === 'ssh' ? join(['/bin/sh', '-c', script]) : script, env)

  return new Promise((resolve, reject) => {
    let [out, err, asked] = ['', '', 0]
    let timer: NodeJS.Timeout | undefined
    const settle = (error?: unknown): void => {
      clearTimeout(timer)
      signal?.removeEventListener('abort', onAbort)
      pipe.stdout.off('data', onOutput)
      pipe.stderr.off('data', onError)
      if (!error) return resolve(pipe)
      pipe.stop()
      reject(error)
    }
    const said = (): string => `${err.replaceAll(key, '').trim() || out.split(loggedIn).at(-1)?.trim()}`.slice(-2000)
    const refusal = (problem: string): InputError => new InputError(`${problem} ${said()}`.trim())
    const answerPrompt = (): void => {
      if (!become || !out.includes(loggedIn) || !escalation?.isAsking(err)) return
      err = ''
      if (!become.password) settle(new InputError(`Missing ${become.method} password. Give it with -K.`))
      else if (asked++) settle(new InputError(`Incorrect ${become.method} password.`))
      else pipe.stdin.write(`${become.password}\n`)
    }
    const onAbort = (): void => settle(signal?.reason)
    const onError = (data: Buffer): void => {
      err = (err + data.toString()).slice(-MOST_BANNER)
      answerPrompt()
    }
    const onOutput = (data: Buffer): void => {
      out += data.toString('latin1')
      const at = out.indexOf(begun)
      if (at >= 0) {
        pipe.stderr.pause()
        pipe.stdout.pause()
        settle()
        // The two streams keep no order between them, so the line's own first words may be among these.
        if (err && !become) pipe.stderr.unshift(Buffer.from(err))
        pipe.stdout.unshift(Buffer.from(out.slice(at + begun.length), 'latin1'))
      } else if (out.length > MOST_BANNER) settle(new Unreachable(`${target.host} printed over 1 MiB as we logged in.`))
      else if (become && out.includes(loggedIn)) {
        const late = `Timeout (${become.timeout}s) waiting for privilege escalation prompt:`
        timer ??= setTimeout(() => settle(refusal(late)), become.timeout * 1000)
        answerPrompt()
      }
    }
    signal?.addEventListener('abort', onAbort)
    pipe.stdout.on('data', onOutput)
    pipe.stderr.on('data', onError)
    pipe.ended.then(status => {
      if (!become || !out.includes(loggedIn))
        return settle(
          new Unreachable(`Failed to connect to the host via ${connection.kind}: ${said() || `status ${status}`}`),
        )
      const isMissing = /password is required/.test(err)
      settle(
        refusal(isMissing ? `Missing ${become.method} password. Give it with -K.` : `Cannot become ${become.user}:`),
      )
    }, settle)
  })
}
