import { spawn, type ChildProcessByStdio } from 'node:child_process'
import { createInterface } from 'node:readline'
import type { Readable, Writable } from 'node:stream'
import { fileURLToPath } from 'node:url'
import { endIfKilled, signalGroup } from '../../machine/cleanup-on-kill.js'
import { InputError, reasonOf } from '../../values/input-error.js'
import { UndefinedError, type Value } from '../../values/value.js'
import { unpack, type Packed } from './python-values.js'

/** With no `name`, it asks for the names that the file gives. */
export interface Request {
  file: string
  kind: 'filter' | 'test'
  name?: string
  args?: Packed
  kwargs?: Packed
}

type Answer = { value: Packed } | { error: string; isUndefined: boolean }

interface Child {
  process: ChildProcessByStdio<Writable, Readable, null>
  answers: AsyncIterator<string, undefined>
  /** Why it ended. */
  ended: Promise<string>
}

/** The build puts our Python files beside the code that names them. */
export const pythonScript = (name: string): string => fileURLToPath(new URL(name, import.meta.url))

/** One python3 for the whole run. It starts on the first request, and again after a plugin has ended it. */
export class PythonHost {
  private child: Child | undefined
  private last: Promise<unknown> = Promise.resolve()

  constructor(private readonly env: NodeJS.ProcessEnv) {}

  /** Requests are sent one at a time, so that aborting one does not affect another. */
  ask(request: Request, signal?: AbortSignal): Promise<Value> {
    const answer = this.last.then(() => this.exchange(request, signal))
    this.last = answer.catch(() => undefined)
    return answer
  }

  async close(): Promise<void> {
    const { child } = this
    this.child = undefined
    if (child) signalGroup(child.process, 'SIGKILL')
    await child?.ended
  }

  private async exchange(request: Request, signal: AbortSignal | undefined): Promise<Value> {
    signal?.throwIfAborted()
    const child = (this.child ??= this.start())
    const giveUp = (): void => void this.close()
    signal?.addEventListener('abort', giveUp)
    child.process.stdin.write(`${JSON.stringify(request)}\n`)
    const { value: line } = await child.answers.next()
    signal?.removeEventListener('abort', giveUp)
    signal?.throwIfAborted()
    if (line === undefined) {
      this.child = undefined
      throw new InputError(await child.ended)
    }
    const answer = JSON.parse(line) as Answer
    if ('value' in answer) return unpack(answer.value)
    throw new (answer.isUndefined ? UndefinedError : InputError)(answer.error)
  }

  private start(): Child {
    // -B leaves no __pycache__ in the user's repository.
    const args = ['-B', '-u', pythonScript('plugin_host.py')]
    // Its own group, so that the programs that a plugin runs can be ended with it.
    const process = spawn('python3', args, { env: this.env, stdio: ['pipe', 'pipe', 'inherit'], detached: true })
    process.once('exit', endIfKilled(process, { isGroup: true }))
    const ended = new Promise<string>(resolve => {
      process.on('error', error => resolve(`Python plugins need python3 on the PATH: ${reasonOf(error)}.`))
      process.on('exit', (status, signal) => resolve(`python3 ended with ${signal ?? `status ${status}`}.`))
    })
    // `ended` says more than a broken pipe does.
    process.stdin.on('error', () => undefined)
    return { process, ended, answers: createInterface(process.stdout)[Symbol.asyncIterator]() }
  }
}
