import { spawn, type ChildProcess } from 'node:child_process'
import { once } from 'node:events'
import os from 'node:os'
import { InputError } from '../../values/input-error.js'
import { LIMITS } from '../../values/limits.js'
import { endIfKilled, signalGroup } from '../cleanup-on-kill.js'
import { openPipes, type Pipes } from './pipes.js'

export interface ProcessSettings {
  cwd: string
  env: NodeJS.ProcessEnv
  signal: AbortSignal
  /** Waits until a program would see what the control plane does about the run's writes. */
  awaitControllers?: () => Promise<void> | undefined
  /** Is called after each program that may have altered something. */
  afterProgram?: (commandLine: string[], finished: Finished) => void
  /** The whole environment for a program that `isForeign`. */
  foreignEnv?: (env: NodeJS.ProcessEnv, cwd: string) => Promise<NodeJS.ProcessEnv>
  /** Given for a task with `poll: 0`. */
  runJob?: JobRunner | undefined
  /** While it is true, output past the limit is dropped and does not end the program. */
  dropsExcessOutput?: () => boolean
}

export interface ProcessOptions {
  /** It alters nothing, so check mode may run it. */
  readOnly?: boolean
  /** It is the user's own, and may use a cluster. */
  isForeign?: boolean
  cwd?: string
  input?: string | Buffer
  env?: NodeJS.ProcessEnv
  /** The program is all that is left of the module's work, so with `poll: 0` it may outlive the run. */
  job?: {
    /** What makes the result, if the module is gone by then. A `module` prints its own. */
    form: 'output' | 'module' | CommandForm
    /** A temporary folder that the program needs. */
    folder?: string
  }
}

export interface CommandForm {
  cmd: string | string[]
  stripsEnds: boolean
}

export interface JobProgram extends Required<Pick<ProcessOptions, 'cwd' | 'env' | 'job'>> {
  program: string
  args: string[]
  input: ProcessOptions['input']
}

export type JobRunner = (program: JobProgram, signal: AbortSignal) => Promise<Finished>

export interface Finished {
  /** As in Python: the exit status, or minus the number of the signal that ended it. */
  rc: number
  stdout: string
  stderr: string
}

/** How long a program has to clean up after SIGTERM. */
const GRACE_MS = 1000
/** A job that a program left in the background may hold its output open for ever. This much silence ends the reading. */
const SILENCE_MS = 1000

/** Runs other programs for a module. In check mode it starts only those that are declared read-only. */
export class Processes {
  constructor(
    private readonly settings: ProcessSettings,
    private readonly checkMode: boolean,
    /** Where the sandbox keeps the programs that it fetched. */
    readonly programFolders: string[] = [],
  ) {}

  get cwd(): string {
    return this.settings.cwd
  }

  /** The task has `poll: 0`, so a program that is given as a `job` may outlive the run. */
  get isJob(): boolean {
    return this.settings.runJob !== undefined
  }

  /** Throws if the program cannot be started; a failing exit status is the caller's to judge. */
  async run(program: string, args: string[], options: ProcessOptions = {}): Promise<Finished> {
    const { readOnly, input, job } = options
    if (this.checkMode && !readOnly) throw new Error(`Refusing to run ${program} in check mode.`)
    const { signal, awaitControllers, afterProgram, foreignEnv, runJob } = this.settings
    await awaitControllers?.()
    const cwd = options.cwd ?? this.settings.cwd
    const start = { program, args, input, cwd, env: { ...this.settings.env, ...options.env } }
    // A job may outlive the gateway.
    if (options.isForeign && foreignEnv && !(job && runJob)) start.env = await foreignEnv(start.env, cwd)
    const finished = await (job && runJob ? runJob({ ...start, job }, signal) : runChild(start, this.settings))
    if (!readOnly) afterProgram?.([program, ...args], finished)
    return finished
  }
}

async function runChild(
  { program, args, input, cwd, env }: Omit<JobProgram, 'job'>,
  settings: ProcessSettings,
): Promise<Finished> {
  const pipes = await openPipes(input)
  try {
    settings.signal.throwIfAborted()
    // Its own group, so that its children can be ended with it.
    const child = spawn(program, args, { cwd, env, stdio: pipes.childEnds, detached: true })
    pipes.releaseChildEnds()
    return await finish(child, pipes, settings)
  } finally {
    pipes.close()
  }
}

async function finish(
  child: ChildProcess,
  pipes: Pipes,
  { signal, dropsExcessOutput }: ProcessSettings,
): Promise<Finished> {
  let escalation: NodeJS.Timeout | undefined
  let silence: NodeJS.Timeout | undefined
  const end = (): void => {
    signalGroup(child, 'SIGTERM')
    escalation ??= setTimeout(() => signalGroup(child, 'SIGKILL'), GRACE_MS)
  }
  let size = 0
  const outputs = pipes.readers.map(async reader => {
    const chunks: Buffer[] = []
    let ownSize = 0
    reader.on('data', (chunk: Buffer) => {
      silence?.refresh()
      ownSize += chunk.length
      if (!dropsExcessOutput?.()) size += chunk.length
      if (size > LIMITS.textLength) end()
      else if (ownSize <= LIMITS.textLength) chunks.push(chunk)
    })
    await new Promise(resolve => reader.once('close', resolve))
    return Buffer.concat(chunks).toString()
  })

  // What a program leaves in the background when it finishes is meant to stay.
  const release = endIfKilled(child, { isGroup: true })
  signal.addEventListener('abort', end)
  try {
    const [status, fatalSignal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals]
    silence = setTimeout(() => pipes.close(), SILENCE_MS)
    const [stdout = '', stderr = ''] = await Promise.all(outputs)
    signal.throwIfAborted()
    if (size > LIMITS.textLength)
      throw new InputError(`${child.spawnfile} printed over ${LIMITS.textLength / 2 ** 20} MiB. Send that to a file.`)
    return { rc: status ?? -os.constants.signals[fatalSignal], stdout, stderr }
  } finally {
    if (escalation) signalGroup(child, 'SIGKILL')
    clearTimeout(escalation)
    clearTimeout(silence)
    signal.removeEventListener('abort', end)
    release()
  }
}
