import path from 'node:path'
import { join, quote } from 'shlex'
import type { Finished } from '../../../machine/processes/processes.js'
import type { ModuleContext } from '../../../module/define.js'
import { ModuleFailure } from '../../../module/failure.js'
import { InputError, errorCode, reasonOf } from '../../../values/input-error.js'
import { splitLines } from '../../../values/lines.js'
import type { GitArguments } from './arguments.js'
import { loginEnvironment, type Source } from './source.js'

/** Runs git in one folder, for one task. */
export class Git {
  constructor(
    readonly ctx: ModuleContext,
    readonly args: GitArguments,
    readonly source: Source,
    readonly folder: string,
    /** The folder is a temporary one, which check mode may write to. */
    private readonly isScratch = false,
  ) {}

  in(folder: string, { isScratch = false } = {}): Git {
    return new Git(this.ctx, this.args, this.source, folder, isScratch)
  }

  /** For a command that alters nothing, and whose failure is an answer. */
  ask(...words: string[]): Promise<Finished> {
    return this.run(words, true)
  }

  /** What such a command prints, or undefined if it fails. */
  async find(...words: string[]): Promise<string | undefined> {
    const { rc, stdout } = await this.ask(...words)
    return rc === 0 ? stdout.trim() : undefined
  }

  commitOf(revision: string): Promise<string | undefined> {
    return this.find('rev-parse', '--quiet', '--verify', `${revision}^{commit}`)
  }

  /** `purpose` goes on from "Failed to". */
  async read(purpose: string, words: string[]): Promise<string[]> {
    return splitLines(this.check(purpose, words, await this.run(words, true)).stdout)
  }

  async write(purpose: string, words: string[]): Promise<void> {
    this.check(purpose, words, await this.run(words, this.isScratch))
  }

  check(purpose: string, words: string[], finished: Finished): Finished {
    if (finished.rc === 0) return finished
    const reason = (finished.stderr || finished.stdout).trim()
    throw new ModuleFailure(`Failed to ${purpose}: ${reason}`, { cmd: join(['git', ...words]), ...finished })
  }

  private async run(words: string[], readOnly: boolean): Promise<Finished> {
    const { ctx, args, folder } = this
    const { executable = 'git', umask } = args
    const program = executable.includes('/') ? ctx.files.resolve(executable) : executable
    // Our own umask is shared with the other hosts' tasks.
    const shell =
      typeof umask === 'string' ? ['/bin/sh', '-c', `umask ${umask.replace('o', '')} && exec "$@"`, 'sh'] : []
    const [first = '', ...rest] = [...shell, program, ...words]
    try {
      return await ctx.processes.run(first, rest, { readOnly, cwd: folder, env: this.environment() })
    } catch (error) {
      if (ctx.signal.aborted || !errorCode(error)) throw error
      throw new InputError(`Cannot run ${program}: ${reasonOf(error)}. Install git, or name it in 'executable'.`)
    }
  }

  private environment(): NodeJS.ProcessEnv {
    return {
      // A run from a git hook has these, and a damaged checkout may lie in another. Neither may lead git elsewhere.
      GIT_DIR: undefined,
      GIT_WORK_TREE: undefined,
      GIT_INDEX_FILE: undefined,
      GIT_CEILING_DIRECTORIES: path.dirname(this.folder),
      GIT_OPTIONAL_LOCKS: '0',
      GIT_TERMINAL_PROMPT: '0',
      GIT_SSH_COMMAND: sshCommand(this.ctx, this.args),
      LC_ALL: 'C',
      ...loginEnvironment(this.source, this.ctx.env),
    }
  }
}

/** ssh takes the first value of each option, so the user's own come first. */
function sshCommand({ env, files }: ModuleContext, args: GitArguments): string {
  return [
    env.GIT_SSH || env.GIT_SSH_COMMAND || 'ssh',
    env.GIT_SSH_OPTS,
    args.ssh_opts,
    args.accept_hostkey && '-o StrictHostKeyChecking=no',
    args.accept_newhostkey && '-o StrictHostKeyChecking=accept-new',
    '-o BatchMode=yes',
    args.key_file && `-i ${quote(files.resolve(args.key_file))} -o IdentitiesOnly=yes`,
  ]
    .filter(Boolean)
    .join(' ')
}
