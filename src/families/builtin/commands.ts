import fs from 'node:fs'
import { join } from 'shlex'
import { isAccessible } from '../../machine/files/reader.js'
import { expandWildcards } from '../../machine/files/wildcards.js'
import type { Finished, ProcessOptions } from '../../machine/processes/processes.js'
import { noteSkippedProgram } from '../../machine/processes/skipped-programs.js'
import type { ModuleContext, ModuleResult } from '../../module/define.js'
import { ModuleFailure } from '../../module/failure.js'
import { commandResultOf, outputOf } from '../../module/program-result.js'
import type { ArgumentSchema, Arguments } from '../../module/schema.js'
import { localNow } from '../../values/datetime.js'
import { InputError, reasonOf } from '../../values/input-error.js'
import { bytesOf } from '../../values/python/surrogate-escape.js'

/** What `command` and `shell` share. */
export const COMMAND_ARGUMENTS = {
  _raw_params: { type: 'str', description: "The command line, written straight after the module's name." },
  cmd: { type: 'str', description: 'The command line.' },
  argv: { type: 'list', elements: 'str', description: 'The command, as a list of words.' },
  chdir: { type: 'path', description: 'The folder to run it in.' },
  creates: { type: 'path', description: 'Do not run it if this path or pattern exists.' },
  removes: { type: 'path', description: 'Run it only if this path or pattern exists.' },
  stdin: { type: 'str', description: 'Its standard input.' },
  stdin_add_newline: { type: 'bool', default: true, description: 'End stdin with a newline.' },
  strip_empty_ends: { type: 'bool', default: true, description: 'Drop the newlines that end stdout and stderr.' },
} as const satisfies ArgumentSchema

export const COMMAND_FORMS = [['_raw_params', 'cmd', 'argv']] as const

export const COMMAND_RETURNS = {
  rc: 'The exit status, or minus the number of the signal that ended it.',
  stdout: 'What it printed. stdout_lines has the same as a list.',
  stderr: 'What it printed as errors. stderr_lines has the same as a list.',
  delta: 'How long it took, from start to end.',
}

export const COMMAND_NOTES = ['Check mode skips it, unless creates or removes tells whether it would run.']

/** Runs `words`, unless `creates`, `removes` or check mode says not to. The result shows the command as `cmd`. */
export async function runCommand(
  ctx: ModuleContext,
  cmd: string | string[],
  words: string[],
  args: Arguments<typeof COMMAND_ARGUMENTS>,
): Promise<ModuleResult> {
  if (cmd.length === 0) throw new InputError('no command given')
  const idle = { cmd, start: null, end: null, delta: null, ...outputOf({ rc: 0, stdout: '', stderr: '' }) }
  const cwd = ctx.files.locate(args.chdir || '.')
  // In check mode, the folder may be one that an earlier task only would have created.
  if (!ctx.checkMode && !isAccessible(`${cwd}/.`, fs.constants.X_OK))
    throw new ModuleFailure(`Unable to change directory before execution: cannot enter ${args.chdir}.`, {
      ...idle,
      rc: null,
    })

  const { creates, removes } = args
  const exists = (pattern: string): boolean => expandWildcards(ctx.files, pattern, cwd).length > 0
  const notRun = (name: string, state: string): ModuleResult => ({
    ...idle,
    ...outputOf({ rc: 0, stdout: `skipped, since ${name} ${state}`, stderr: '' }),
    msg: `${ctx.checkMode ? 'Would' : 'Did'} not run command since '${name}' ${state}`,
  })
  if (creates && exists(creates)) return notRun(creates, 'exists')
  if (removes && !exists(removes)) return notRun(removes, 'does not exist')
  if (ctx.checkMode) {
    noteSkippedProgram(ctx.files, { ...args, line: [cmd].flat().join(' ') })
    const verdict = (creates ?? removes) === undefined ? { skipped: true } : { changed: true }
    return { ...idle, ...verdict, msg: 'Command would have run if not in check mode' }
  }

  const input = args.stdin && args.stdin_add_newline ? `${args.stdin}\n` : args.stdin
  const start = localNow()
  const form = { cmd, stripsEnds: args.strip_empty_ends }
  const finished = await launch(ctx, words, { cwd, input: input && bytesOf(input), job: { form } })
  return commandResultOf(finished, form, start)
}

/** The task's own choice comes before that of the variables and the settings. */
export const shellOf = async (ctx: ModuleContext, executable?: string): Promise<string> =>
  executable || (await ctx.interpreterFor('shell')) || '/bin/sh'

/** A program that cannot be started fails with the system's error number as `rc`, which playbooks test for. */
export async function launch(ctx: ModuleContext, words: string[], options: ProcessOptions = {}): Promise<Finished> {
  const [program = '', ...rest] = words
  try {
    return await ctx.processes.run(program, rest, { ...options, isForeign: true })
  } catch (error) {
    const { errno } = error as NodeJS.ErrnoException
    if (!errno) throw error
    throw new ModuleFailure(`Error executing command: ${program}: ${reasonOf(error)}.`, {
      cmd: join(words),
      ...outputOf({ rc: -errno, stdout: '', stderr: '' }),
    })
  }
}
