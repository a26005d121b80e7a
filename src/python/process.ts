import { InputError, messageOf } from '../values/input-error.js'
import { LIMITS } from '../values/limits.js'

/** A call of `worker/FILE.py`'s function, named `FILE.function`. */
export interface Call {
  call: string
  args: object
  /** The plugin's file, whose line an error names. */
  file?: string
  /** The process exits once it has answered. */
  isLast?: boolean
  /** It answers `isStale` if a library was installed since the worker started. */
  unlessStale?: boolean
}

export interface Notice {
  notice: 'vault' | 'display' | 'warning' | 'deprecation'
  text: string
  when?: string
  collection?: string | null
}

/** Our side of a call. */
export interface Session {
  signal?: AbortSignal
  /** By name, the questions that Python may ask. */
  answers?: Record<string, (args: never) => unknown>
  onNotice?: (notice: Notice) => void
  /** For a call that exchanges messages while it runs. */
  stream?: { open(send: (message: object | null) => void): void; receive(message: never): void }
}

interface Exit {
  exit: number
  /** The whole worker has ended, or its pipe has broken. */
  isCut?: boolean
}

type Ending = { value: unknown } | { error: string; isUndefined: boolean } | { isStale: true } | Exit

/** `exit` is as in Python: the status, or minus the number of the signal. */
export type Answer = Ending & { stdout: string; stderr: string }

type Message = Ending | Notice | { ask: string; args: never } | { output: 1 | 2; data: string } | { stream: never }

interface Pending {
  session: Session
  resolve: (answer: Answer) => void
}

/** One process of a worker: its root, or a fork of another. Calls are answered in order. */
export class PythonProcess {
  status: number | undefined
  readonly exited: Promise<number>
  private onExit: (status: number) => void = () => undefined
  private readonly children = new Map<string, PythonProcess>()
  private isCut = false
  private forks = 0
  private readonly pending: Pending[] = []
  private printed: Record<1 | 2, Buffer[]> = { 1: [], 2: [] }
  private printedSize = 0

  constructor(
    private readonly write: (line: string) => void,
    private readonly stop: () => void,
  ) {
    this.exited = new Promise(resolve => (this.onExit = resolve))
  }

  /** It can be called at once, so a fork and its call are one round trip. */
  fork(): PythonProcess {
    const name = String(++this.forks)
    const child = new PythonProcess(
      line => this.write(`${name}/${line}`),
      () => this.send({ end: name }),
    )
    if (this.status !== undefined) child.exit(this.status, this.isCut)
    else this.children.set(name, child)
    void child.exited.then(() => this.children.delete(name))
    this.send({ fork: name })
    return child
  }

  /** Never rejects. An abort ends the process, and the answer is then its exit. */
  call(call: Call, session: Session = {}): Promise<Answer> {
    if (this.status !== undefined)
      return Promise.resolve({ exit: this.status, isCut: this.isCut, ...this.takeOutput() })
    const { signal } = session
    const stop = (): void => this.stop()
    const answer = new Promise<Answer>(resolve => this.pending.push({ session, resolve }))
    if (signal?.aborted) stop()
    else this.send(call)
    session.stream?.open(stream => this.send({ stream }))
    signal?.addEventListener('abort', stop)
    return answer.finally(() => signal?.removeEventListener('abort', stop))
  }

  /** With its forks, and the programs that they run. */
  end(): Promise<number> {
    if (this.status === undefined) this.stop()
    return this.exited
  }

  /** Takes a line from this process or one of its forks. Throws if it is no message. */
  receive(line: string): void {
    if (!line.startsWith('{')) {
      const slash = line.indexOf('/')
      return this.children.get(line.slice(0, slash))?.receive(line.slice(slash + 1))
    }
    const message = JSON.parse(line) as Message
    if ('output' in message) this.print(message.output, Buffer.from(message.data, 'base64'))
    else if ('stream' in message) this.pending[0]?.session.stream?.receive(message.stream)
    else if ('notice' in message) this.pending[0]?.session.onNotice?.(message)
    else if ('ask' in message) void this.reply(message.ask, message.args)
    else if ('exit' in message) this.exit(Number(message.exit))
    else this.pending.shift()?.resolve({ ...message, ...this.takeOutput() })
  }

  print(stream: 1 | 2, data: Buffer): void {
    const wasWithin = this.printedSize <= LIMITS.textLength
    if ((this.printedSize += data.length) <= LIMITS.textLength) return void this.printed[stream].push(data)
    if (!wasWithin) return
    const error = `it printed over ${LIMITS.textLength / 2 ** 20} MiB. Send that to a file`
    this.pending.shift()?.resolve({ error, isUndefined: false, stdout: '', stderr: '' })
    this.stop()
  }

  exit(status: number, isCut = false): void {
    if (this.status !== undefined) return
    this.status = status
    this.isCut = isCut
    const output = this.takeOutput()
    for (const { resolve } of this.pending.splice(0)) resolve({ exit: status, isCut, ...output })
    for (const child of this.children.values()) {
      if (isCut) child.print(2, Buffer.from(output.stderr))
      child.exit(status, isCut)
    }
    this.onExit(status)
  }

  private async reply(question: string, args: never): Promise<void> {
    const { answers = {} } = this.pending[0]?.session ?? {}
    try {
      if (!Object.hasOwn(answers, question)) throw new InputError(`trueup has no ${question} to give here.`)
      this.send({ reply: (await answers[question]?.(args)) ?? null })
    } catch (error) {
      this.send({ reply: null, error: messageOf(error) })
    }
  }

  private send(message: object): void {
    if (this.status === undefined) this.write(JSON.stringify(message))
  }

  private takeOutput(): { stdout: string; stderr: string } {
    const { 1: out, 2: err } = this.printed
    this.printed = { 1: [], 2: [] }
    this.printedSize = 0
    return { stdout: Buffer.concat(out).toString(), stderr: Buffer.concat(err).toString() }
  }
}
