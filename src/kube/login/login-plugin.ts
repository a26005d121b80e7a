import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import type { Socket } from 'node:net'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import tty from 'node:tty'
import { endIfKilled, signalGroup } from '../../machine/cleanup-on-kill.js'
import { untilAborted } from '../../machine/until-aborted.js'
import { InputError, errorCode, reasonOf } from '../../values/input-error.js'
import { isObject, listAt, objectAt, objectsAt, stringifyJson, textAt, type JsonObject } from '../../values/json.js'
import type { Identity } from './identity.js'

/** There is one terminal, so the plugins that may read from it take turns. */
let terminal: Promise<unknown> = Promise.resolve()
let [running, lastEnded] = [0, -Infinity]

/** Whether a plugin ran in the last `ms`. A person may take minutes to log in, which must not count as a server time-out. */
export const wasLoggingIn = (ms: number): boolean => running > 0 || performance.now() - lastEnded < ms

export const pluginOf = ({ user, variables }: Identity, env: NodeJS.ProcessEnv): LoginPlugin | undefined =>
  isObject(user.exec) ? new LoginPlugin(user.exec, { ...env, ...variables }) : undefined

/** A kubeconfig's `exec` entry, run where the user can see it and answer it. */
export class LoginPlugin {
  /** Why its last run gave no credentials. */
  failure: string | undefined
  private last: JsonObject | undefined

  constructor(
    readonly exec: JsonObject,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  /** An ExecCredential's `status`. It is cached, so that a task that starts helm four times prompts once. */
  async credentials(
    spec: JsonObject,
    { isRenewal, signal }: { isRenewal: boolean; signal: AbortSignal },
  ): Promise<JsonObject> {
    const hasExpired = Date.parse(textAt(this.last, 'expirationTimestamp') ?? '') <= Date.now()
    if (this.last && !isRenewal && !hasExpired) return this.last
    const interactive = this.exec.interactiveMode !== 'Never' && tty.isatty(0)
    const run = (): Promise<JsonObject> => this.run({ ...spec, interactive }, signal)
    const status = interactive ? terminal.then(run) : run()
    if (interactive) terminal = status.catch(() => undefined)
    running++
    try {
      this.last = await status
      this.failure = undefined
      return this.last
    } catch (error) {
      this.failure = `The login plugin ${textAt(this.exec, 'command')} ${this.explain(error)}`.trim()
      throw new InputError(this.failure)
    } finally {
      running--
      lastEnded = performance.now()
    }
  }

  private explain(error: unknown): string {
    if (error instanceof InputError) return error.message
    if (errorCode(error) !== 'ENOENT') return `could not be run: ${reasonOf(error)}.`
    return `was not found. ${textAt(this.exec, 'installHint') ?? 'Install it, or correct the kubeconfig.'}`
  }

  private async run(spec: JsonObject, signal: AbortSignal): Promise<JsonObject> {
    signal.throwIfAborted()
    const { exec } = this
    const own = objectsAt(exec, 'env').map(each => [textAt(each, 'name') ?? '', textAt(each, 'value') ?? ''] as const)
    const info = stringifyJson({ kind: 'ExecCredential', apiVersion: exec.apiVersion, spec })
    // In a group of its own its children can be ended with it, but it would lose the terminal.
    const isGroup = !hasTerminal()
    const child = spawn(textAt(exec, 'command') ?? '', listAt(exec, 'args').map(String), {
      env: { ...this.env, ...Object.fromEntries(own), KUBERNETES_EXEC_INFO: info },
      stdio: [spec.interactive ? 0 : 'ignore', 'pipe', spec.interactive && tty.isatty(2) ? 2 : 'pipe'],
      detached: isGroup,
    })
    const [stdout, stderr] = [child.stdout as Socket, child.stderr as Socket | null]
    let errorOutput = ''
    // A browser that it opens may hold this pipe for as long as it likes.
    stderr?.unref().on('data', (chunk: Buffer) => {
      process.stderr.write(chunk)
      errorOutput = `${errorOutput}${chunk.toString()}`.slice(-2000)
    })
    child.once('exit', endIfKilled(child, { isGroup }))
    try {
      const [output, [status, fatalSignal]] = await untilAborted(
        Promise.all([text(stdout), once(child, 'exit')]),
        signal,
      )
      if (status === 0) return statusIn(output)
      if (stderr?.readable) await Promise.race([once(stderr, 'close'), sleep(100)])
      throw new InputError(`failed with ${fatalSignal ?? `exit status ${status}`}. ${errorOutput}`)
    } catch (error) {
      if (!signal.aborted) throw error
      if (isGroup) signalGroup(child, 'SIGTERM')
      else child.kill()
      // One that ignores the signal is ended when this process exits.
      child.unref()
      stdout.destroy()
      throw new InputError('was stopped.')
    }
  }
}

/** The output is never quoted: it may hold a token. */
function statusIn(output: string): JsonObject {
  try {
    const status = objectAt(JSON.parse(output) as JsonObject, 'status')
    if (status.token || status.clientCertificateData) return status
  } catch {
    // Refused below.
  }
  throw new InputError('did not print an ExecCredential with a token or a certificate. Run it by hand to see why.')
}

function hasTerminal(): boolean {
  try {
    fs.closeSync(fs.openSync('/dev/tty', 'r'))
    return true
  } catch {
    return false
  }
}
