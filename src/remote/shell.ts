import { randomUUID } from 'node:crypto'
import fs from 'node:fs'
import type { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { quote } from 'shlex'
import type { Pipe } from '../machine/processes/pipe.js'
import { InputError } from '../values/input-error.js'
import { LIMITS } from '../values/limits.js'
import { openPipe, startLine, type PipeOptions } from './pipe.js'
import { Unreachable, type Target } from './target.js'

export interface Ran {
  rc: number
  stdout: Buffer
  stderr: Buffer
}

const STATUS_MARK = `trueup-status-${randomUUID()}-`

/** Commands and files on a target, each by a pipe of its own. It needs no Python there. */
export class Shell {
  constructor(
    private readonly target: Target,
    private readonly env: NodeJS.ProcessEnv,
    private readonly signal: AbortSignal,
  ) {}

  /** As in Ansible, the user's own command gets a terminal over SSH. */
  async run(line: string, input?: Buffer, isUsers = false): Promise<Ran> {
    const { target, env, signal } = this
    signal.throwIfAborted()
    const onTerminal = isUsers && !input && target.connection.kind === 'ssh' && target.connection.usesTerminal
    // kubectl's own failure has a status like any command's, so only the handshake tells them apart.
    const pipe =
      target.become || input || target.connection.kind === 'kubectl'
        ? await this.open(line, { inputSize: input?.length ?? 0, onTerminal })
        : startLine(target, line, env, onTerminal)
    pipe.stdin.end(input)
    return this.finish(pipe, collect(pipe.stdout, pipe))
  }

  async put(local: string, remote: string): Promise<void> {
    const file = await fs.promises.open(local)
    try {
      const { size: inputSize } = await file.stat()
      // The shell must stay, and hold stdout open: when that closes, containerd cuts the input short.
      const pipe = await this.open(`cat > ${quote(remote)}; exit`, { inputSize })
      let error: Error | undefined
      const content = file.createReadStream({ autoClose: false }).on('error', found => [(error = found), pipe.stop()])
      content.pipe(pipe.stdin)
      const ran = await this.finish(pipe, collect(pipe.stdout, pipe)).finally(() => content.destroy())
      if (error) throw error
      check(ran, `write ${remote}`)
    } finally {
      await file.close()
    }
  }

  /** The local file is replaced only once the whole has come. */
  async fetch(remote: string, local: string): Promise<void> {
    const pipe = await this.open(`cat < ${quote(remote)}`)
    pipe.stdin.end()
    const draft = `${local}.${process.pid}.${++drafts}.part`
    try {
      const mode = fs.statSync(local, { throwIfNoEntry: false })?.mode
      const received = pipeline(pipe.stdout, fs.createWriteStream(draft, { mode })).then(() => Buffer.alloc(0))
      check(await this.finish(pipe, received), `read ${remote}`)
      fs.renameSync(draft, local)
    } finally {
      pipe.stop()
      fs.rmSync(draft, { force: true })
    }
  }

  /** kubectl exits with 0 when it loses the connection, so a pod's shell reports the status itself. */
  private open(line: string, options?: PipeOptions): Promise<Pipe> {
    const reporting = `/bin/sh -c ${quote(line)}; status=$?; echo ${STATUS_MARK}$status >&2; exit $status`
    const isPod = this.target.connection.kind === 'kubectl'
    return openPipe(this.target, isPod ? reporting : line, this.env, this.signal, options)
  }

  private async finish(pipe: Pipe, output: Promise<Buffer>): Promise<Ran> {
    const stop = (): void => pipe.stop()
    this.signal.addEventListener('abort', stop)
    try {
      const [rc, stdout, stderr] = await Promise.all([pipe.ended, output, collect(pipe.stderr, pipe)])
      this.signal.throwIfAborted()
      const { kind } = this.target.connection
      if (kind === 'ssh' && rc === 255)
        throw new Unreachable(`Failed to connect to the host via ssh: ${stderr.toString().trim() || 'status 255'}`)
      return kind === 'kubectl' ? withReportedStatus({ rc, stdout, stderr }) : { rc, stdout, stderr }
    } finally {
      this.signal.removeEventListener('abort', stop)
    }
  }
}

let drafts = 0

function withReportedStatus(ran: Ran): Ran {
  const text = ran.stderr.toString('latin1')
  const [report, status] = new RegExp(`${STATUS_MARK}(\\d+)\n`).exec(text) ?? []
  if (report) return { ...ran, rc: Number(status), stderr: Buffer.from(text.replace(report, ''), 'latin1') }
  if (ran.rc === 0) throw new Unreachable('kubectl lost its connection to the pod before the command had ended.')
  return ran
}

function check({ rc, stderr }: Ran, what: string): void {
  if (rc !== 0) throw new InputError(`Cannot ${what}: ${stderr.toString().trim() || `status ${rc}`}`)
}

function collect(stream: Readable, pipe: Pipe): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = []
    let size = 0
    stream.on('close', () => resolve(Buffer.concat(chunks)))
    stream.on('data', (chunk: Buffer) => {
      if ((size += chunk.length) <= LIMITS.textLength) return void chunks.push(chunk)
      pipe.stop()
      reject(new InputError(`The command printed over ${LIMITS.textLength / 2 ** 20} MiB. Send that to a file.`))
    })
    if (stream.closed) resolve(Buffer.alloc(0))
    stream.resume()
  })
}
