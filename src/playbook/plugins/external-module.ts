import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { quote } from 'shlex'
import { withScratchFolder } from '../../machine/files/scratch.js'
import { splitWords } from '../../machine/processes/command-line.js'
import { defineModule, type ModuleContext, type ModuleDefinition } from '../../module/define.js'
import { asDict } from '../../templating/convert.js'
import { InputError, reasonOf } from '../../values/input-error.js'
import { writeJsonValue } from '../../values/json-writer.js'
import { toText } from '../../values/text.js'
import { dictOf, type Dict, type Value } from '../../values/value.js'
import { resultOf } from './external-result.js'
import { pythonScript } from './python-host.js'

/** How a program takes part in Ansible's protocol for modules. */
interface Protocol {
  /** Writes what the program needs into a private folder, and gives its command line. */
  prepare(args: Dict, folder: string, ctx: ModuleContext): string[] | Promise<string[]>
  supportsCheckMode: boolean
}

/** A user's module that runs as a separate program. Throws if it is of a kind that we cannot run. */
export function externalModule(
  name: string,
  file: string,
  env: NodeJS.ProcessEnv,
  moduleUtils: () => string[],
): ModuleDefinition {
  const protocol = protocolOf(name, file, env, moduleUtils)
  return defineModule({
    name,
    summary: `Your own module, ${file}`,
    examples: '',
    arguments: { all: { type: 'value', required: true, description: 'The module checks its own arguments.' } },
    gathersArgumentsIn: 'all',
    supportsCheckMode: protocol.supportsCheckMode,
    run: ({ all }, ctx) =>
      withScratchFolder(async folder => {
        const settings = dictOf({
          _ansible_check_mode: ctx.checkMode,
          _ansible_diff: ctx.diffMode,
          _ansible_module_name: name,
          // Without it, AnsibleModule writes its arguments to the system's log.
          _ansible_no_log: ctx.noLog,
        })
        const [program = '', ...args] = await protocol.prepare(new Map([...asDict(all), ...settings]), folder, ctx)
        const finished = await ctx.processes
          .run(program, args, { readOnly: protocol.supportsCheckMode, job: { form: 'module', folder } })
          .catch((error: unknown) => {
            ctx.signal.throwIfAborted()
            throw new InputError(`Cannot run ${program} for the module '${name}': ${reasonOf(error)}.`)
          })
        const result = resultOf(finished, ctx)
        // Its own check mode leaves nothing in the forecast.
        for (const name of result.changed ? [asDict(all).get('dest'), asDict(all).get('path')] : [])
          if (typeof name === 'string' && name) ctx.files.doubt(name, { inFolder: 'estimated' })
        return result
      }),
  })
}

function protocolOf(name: string, file: string, env: NodeJS.ProcessEnv, moduleUtils: () => string[]): Protocol {
  const source = fs.readFileSync(file, 'latin1')
  const isBinary = source.slice(0, 1024).includes('\0')
  const unsupported = (reason: string): InputError => new InputError(`The module '${name}' (${file}) ${reason}`)

  if (!isBinary && /^\s*(from|import) +(ansible\.module_utils|ansible_collections\.|\.+module_utils)/m.test(source)) {
    const ansible = findAnsible(env)
    if (!ansible)
      throw unsupported("needs Ansible's Python library, which python3 cannot import. Install ansible-core for it.")
    return {
      async prepare(args, folder, ctx) {
        const argumentsFile = writePrivate(folder, 'args', asJson(dictOf({ ANSIBLE_MODULE_ARGS: args })))
        return [
          ...(await interpreterOf(['/usr/bin/python'], ctx)),
          '-B',
          pythonScript('run_module.py'),
          ansible,
          file,
          argumentsFile,
          path.join(file, '../../module_utils'),
          ...moduleUtils(),
        ]
      },
      // AnsibleModule itself skips the task unless the module has declared that it honours check mode.
      supportsCheckMode: source.includes('supports_check_mode'),
    }
  }
  const shebang = isBinary ? [] : /^(?:\xef\xbb\xbf)?#!\s*(\S.*)/.exec(source)?.[1]?.trim().split(/\s+/)
  if (!shebang) throw unsupported('names no interpreter. Begin it with a line such as #!/bin/sh.')
  return {
    async prepare(args, folder, ctx) {
      const interpreter = await interpreterOf(shebang, ctx)
      if (!isBinary && source.includes(JSON_ARGS))
        return [...interpreter, writePrivate(folder, path.basename(file), source.split(JSON_ARGS).join(asJson(args)))]
      const wantsJson = isBinary || source.includes('WANT_JSON')
      return [...interpreter, file, writePrivate(folder, 'args', wantsJson ? asJson(args) : asAssignments(args))]
    },
    supportsCheckMode: false,
  }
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
async function interpreterOf([program, ...options]: string[], ctx: ModuleContext): Promise<string[]> {
  if (!program) return []
  const chosen = await ctx.interpreterFor(path.basename(program))
  if (chosen && !/^auto(_|$)/.test(chosen)) return [...splitWords(chosen), ...options]
  // This one means whichever Python there is.
  return [program === '/usr/bin/python' ? 'python3' : program, ...options]
}

/** The `__init__.py` of the Ansible that python3 imports. */
function findAnsible(env: NodeJS.ProcessEnv): string | undefined {
  const args = ['-B', '-c', 'import ansible.release; print(ansible.__file__)']
  const { status, stdout } = spawnSync('python3', args, { env, cwd: '/', timeout: 30_000, encoding: 'utf8' })
  return status === 0 ? stdout.trim().split('\n').at(-1) : undefined
}
