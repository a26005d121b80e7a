import os from 'node:os'
import { errorCode } from '../values/input-error.js'

export interface ProcessSettings {
  cwd: string
  env: NodeJS.ProcessEnv
  signal: AbortSignal
}

export interface ProcessOptions {
  /** It alters nothing, so check mode may run it. */
  readOnly?: boolean
  cwd?: string
  input?: string | Buffer
  env?: NodeJS.ProcessEnv
}

export interface Finished {
  /** As in Python: the exit status, or minus the number of the signal that ended it. */
  rc: number
  stdout: string
  stderr: string
}

/** A module's way to other programs. In check mode it starts only those that are declared read-only. */
export class Processes {
  constructor(
    private readonly settings: ProcessSettings,
    private readonly checkMode: boolean,
  ) {}

  /** Throws if the program cannot be started; a failing exit status is the caller's to judge. */
  async run(
    program: string,
    args: string[],
    { readOnly, cwd, input = '', env }: ProcessOptions = {},
  ): Promise<Finished> {
    if (this.checkMode && !readOnly) throw new Error(`Refusing to run ${program} in check mode.`)
    const { execa } = await import('execa')
    const { signal } = this.settings
    const result = await execa(program, args, {
      cwd: cwd ?? this.settings.cwd,
      env: { ...this.settings.env, ...env },
      extendEnv: false,
      input,
      cancelSignal: signal,
      reject: false,
      stripFinalNewline: false,
    })
    signal.throwIfAborted()
    if (errorCode(result)) throw result.cause
    return {
      rc: result.exitCode ?? -os.constants.signals[result.signal ?? 'SIGKILL'],
      stdout: result.stdout,
      stderr: result.stderr,
    }
  }
}
