import fs from 'node:fs'
import path from 'node:path'
import { quote } from 'shlex'
import { withScratchFolder } from '../../machine/files/scratch.js'
import { splitWords } from '../../machine/processes/command-line.js'
import type { Finished } from '../../machine/processes/processes.js'
import type { ModuleContext } from '../../module/define.js'
import { isAutomatic } from '../../python/install.js'
import { InputError, reasonOf } from '../../values/input-error.js'
import { writeJsonValue } from '../../values/json-writer.js'
import { toText } from '../../values/text.js'
import { dictOf, type Dict, type Value } from '../../values/value.js'

/** A module that is a script, or with no `source` a binary. It reads its arguments from a private file. */
export interface Script {
  name: string
  file: string
  shebang: string[]
  source: string | undefined
}

export type Modes = Pick<ModuleContext, 'checkMode' | 'diffMode' | 'noLog'>

export const scriptModule =
  (script: Script) =>
  (given: Dict, ctx: ModuleContext): Promise<Finished> =>
    withScratchFolder(async folder => {
      const [program = '', ...rest] = [
        ...(await interpreterOf(script.shebang, ctx)),
        ...writeInputs(script, given, ctx, folder),
      ]
      return ctx.processes
        .run(program, rest, { isForeign: true, job: { form: 'module', folder } })
        .catch((error: unknown) => {
          ctx.signal.throwIfAborted()
          throw new InputError(`Cannot run ${program} for the module '${script.name}': ${reasonOf(error)}.`)
        })
    })

/** The files of its command line: the script, then its arguments unless they are written into it. */
export function writeInputs({ name, file, source }: Script, given: Dict, modes: Modes, folder: string): string[] {
  const switches = dictOf({
    _ansible_check_mode: modes.checkMode,
    _ansible_diff: modes.diffMode,
    _ansible_module_name: name,
    _ansible_no_log: modes.noLog,
  })
  const args = new Map([...given, ...switches])
  const wantsJson = source?.includes('WANT_JSON') ?? true
  return source?.includes(JSON_ARGS)
    ? [writePrivate(folder, path.basename(file), source.split(JSON_ARGS).join(asJson(args)))]
    : [file, writePrivate(folder, 'args', wantsJson ? asJson(args) : asAssignments(args))]
}

/** A script with this mark gets its arguments written in its place. */
const JSON_ARGS = '<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>'

const asJson = (args: Value): string => writeJsonValue(args, { asciiOnly: true })

/** The oldest form, which a shell script reads with `.`. A name is quoted too, so that it cannot be a command line. */
const asAssignments = (args: Dict): Buffer =>
  Buffer.from(Array.from(args, ([name, value]) => `${quote(String(name))}=${quote(toText(value))} `).join(''))

function writePrivate(folder: string, name: string, content: string | Buffer): string {
  const file = path.join(folder, name)
  fs.writeFileSync(file, content, { mode: 0o600, encoding: 'latin1' })
  return file
}

/** As in Ansible, a script needs no execute bit, and a variable such as ansible_bash_interpreter overrides its #! line. */
export async function interpreterOf(
  [program, ...options]: string[],
  ctx: Pick<ModuleContext, 'interpreterFor'>,
): Promise<string[]> {
  if (!program) return []
  const chosen = await ctx.interpreterFor(path.basename(program))
  if (chosen && !isAutomatic(chosen)) return [...splitWords(chosen), ...options]
  // This one means whichever Python there is.
  return [program === '/usr/bin/python' ? 'python3' : program, ...options]
}
