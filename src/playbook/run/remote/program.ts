import path from 'node:path'
import { join, quote } from 'shlex'
import { withScratchFolder } from '../../../machine/files/scratch.js'
import type { Finished } from '../../../machine/processes/processes.js'
import { Shell } from '../../../remote/shell.js'
import type { Target } from '../../../remote/target.js'
import { InputError } from '../../../values/input-error.js'
import type { Dict } from '../../../values/value.js'
import { interpreterOf, writeInputs, type Modes, type Script } from '../../plugins/script-module.js'
import { ownEnvironmentOf } from '../task/environment.js'
import type { TaskCall } from '../task/task-call.js'
import { optionsOf, remoteTmpOf } from './launch.js'

/**
 * Sends a module that is a script or a binary, with its arguments, into a private folder on the target.
 * Gives the lines of sh that run it and remove that folder. The target needs no Python for this.
 */
export async function sendProgram(
  call: TaskCall,
  target: Target,
  script: Script,
  args: Dict,
  modes: Modes,
): Promise<string> {
  const shell = new Shell(target, call.run.options.env, call.signal)
  const options = optionsOf(call)
  const interpreterFor = (language: string): Promise<string | undefined> =>
    options.variable(`ansible_${language}_interpreter`)
  const interpreter = await interpreterOf(script.shebang, { interpreterFor })
  const variables = Object.entries(await ownEnvironmentOf(call)).map(([name, value]) => `${name}=${value}`)
  const parent = expanding(await remoteTmpOf(call, target))
  const made = await shell.run(
    '/bin/sh',
    Buffer.from(`umask 77; mkdir -p ${parent} && mktemp -d ${parent}/trueup-XXXXXXXX`),
  )
  const folder = made.stdout.toString().trim().split('\n').at(-1)
  if (made.rc !== 0 || !folder)
    throw new InputError(
      `Cannot make a folder on ${target.host}: ${made.stderr.toString().trim()} Set ansible_remote_tmp.`,
    )

  const files = await withScratchFolder(async scratch => {
    const sent: string[] = []
    for (const file of writeInputs(script, args, modes, scratch)) {
      sent.push(`${folder}/${sent.length ? 'args' : `module-${path.basename(file)}`}`)
      await shell.put(file, sent.at(-1) ?? '')
    }
    return sent
  })
  const cd = target.connection.kind === 'local' ? `cd ${quote(call.play.folder)} 2>/dev/null\n` : ''
  return `trap ${quote(`rm -rf ${quote(folder)}`)} EXIT\n${cd}chmod u+x ${join(files)}\n${join(['env', ...variables, ...interpreter, ...files])} </dev/null\n`
}

/** The lines go by stdin, since the environment may hold secrets. */
export async function runProgram({ run, signal }: TaskCall, target: Target, lines: string): Promise<Finished> {
  const { rc, stdout, stderr } = await new Shell(target, run.options.env, signal).run('/bin/sh', Buffer.from(lines))
  return { rc, stdout: stdout.toString(), stderr: stderr.toString() }
}

/** As a word of sh in which only a leading `~` and variables are expanded. */
const expanding = (folder: string): string =>
  folder
    .split(/(^~[\w.-]*(?:\/|$)|\$\w+|\$\{\w+\})/)
    .map((part, at) => (at % 2 ? part.replace(/^\$.*/, '"$&"') : part && quote(part)))
    .join('')
