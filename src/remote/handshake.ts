import { randomBytes } from 'node:crypto'
import { PassThrough } from 'node:stream'
import type { Pipe } from '../machine/processes/pipe.js'
import { InputError } from '../values/input-error.js'
import { escalate, passwordError, refusalOf, type Escalation } from './become.js'
import { Unreachable, type Target } from './target.js'

/** What a login script may print before we give up looking for our mark. */
const MOST_BANNER = 2 ** 20
const MOST_SAID = 2000

/** Takes a line of sh past the login scripts and the become password. The target prints a mark after each. */
export class Handshake {
  /** What the target must run. */
  readonly script: string
  private readonly key = randomBytes(8).toString('hex')
  private readonly escalation: Escalation | undefined

  constructor(
    private readonly target: Target,
    line: string,
  ) {
    const own = `echo trueup-begin-${this.key}; ${line}`
    this.escalation = target.become && escalate(target.become, own, this.key)
    this.script = this.escalation ? `echo trueup-login-${this.key}; ${this.escalation.line}` : own
  }

  /** Once it resolves, both ends of the pipe are the line's alone. A terminal has one stream for all that is printed. */
  complete(pipe: Pipe, isTerminal: boolean, signal?: AbortSignal): Promise<Pipe> {
    const { become, connection, host } = this.target
    return new Promise((resolve, reject) => {
      // `out` has a character for each byte. Both lose what has been dealt with.
      let [out, err, isLoggedIn, wasAnswered] = ['', '', false, false]
      let timer: NodeJS.Timeout | undefined
      const detach = (): void => {
        clearTimeout(timer)
        signal?.removeEventListener('abort', onAbort)
        pipe.stdout.off('data', onOutput)
        pipe.stderr.off('data', onError)
      }
      const fail = (error: unknown): void => {
        detach()
        pipe.stop()
        reject(error)
      }
      const printed = (): string => Buffer.from(out.slice(-MOST_SAID), 'latin1').toString()
      const said = (): string => {
        const [first, second] = isTerminal && isLoggedIn ? [printed(), err] : [err, printed()]
        return (first.trim() || second.trim()).slice(-MOST_SAID)
      }
      const passes = (mark: string): boolean => {
        const found = new RegExp(`trueup-${mark}-${this.key}\r*\n`).exec(out)
        if (found) out = out.slice(found.index + found[0].length)
        return Boolean(found)
      }
      const answerPrompt = (): void => {
        const heard = isTerminal ? printed() : err
        if (!become || !isLoggedIn || !this.escalation?.isAsking(heard.slice(heard.lastIndexOf('\n') + 1))) return
        if (!become.password || wasAnswered) return fail(passwordError(become))
        ;[out, err, wasAnswered] = ['', '', true]
        pipe.stdin.write(`${become.password}\n`)
      }
      const onAbort = (): void => fail(signal?.reason)
      const onError = (data: Buffer): void => {
        err = (err + data.toString()).slice(-MOST_BANNER)
        answerPrompt()
      }
      const onOutput = (data: Buffer): void => {
        out += data.toString('latin1')
        if (become && !isLoggedIn && (isLoggedIn = passes('login'))) {
          const late = `Timeout (${become.timeout}s) waiting for privilege escalation prompt:`
          timer = setTimeout(() => fail(new InputError(`${late} ${said()}`.trim())), become.timeout * 1000)
        }
        if (passes('begin')) {
          detach()
          pipe.stdout.pause().unshift(Buffer.from(out, 'latin1'))
          // The two streams keep no order between them, so the line's own first words may be in `err`.
          resolve({ ...pipe, stderr: continued(wasAnswered ? err.replace(/^\n/, '') : err, pipe) })
        } else if (out.length > MOST_BANNER) fail(new Unreachable(`${host} printed over 1 MiB as we logged in.`))
        else answerPrompt()
      }
      signal?.addEventListener('abort', onAbort)
      pipe.stdout.on('data', onOutput)
      pipe.stderr.on('data', onError)
      pipe.ended.then(status => {
        const why = said() || `status ${status}`
        if (become && isLoggedIn && !(connection.kind === 'ssh' && status === 255))
          fail(refusalOf(become, why, wasAnswered))
        else fail(new Unreachable(`Failed to connect to the host via ${connection.kind}: ${why}`))
      }, fail)
    })
  }
}

/** The pipe's stderr, with its start put back. It may have closed already. */
function continued(start: string, { stderr }: Pipe): PassThrough {
  const whole = new PassThrough()
  whole.write(start)
  if (stderr.closed) return whole.end()
  stderr.on('data', (data: Buffer) => whole.write(data)).on('close', () => whole.end())
  return whole
}
