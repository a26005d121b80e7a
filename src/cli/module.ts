import type { CommandModule } from 'yargs'
import { registry } from '../../modules/index.js'
import { withRuntime } from '../api/runtime.js'
import { forAnsible } from '../collection/result.js'
import { readTextFile, readTextStream } from '../machine/files/text-file.js'
import type { ModuleResult } from '../module/define.js'
import { EXIT } from '../playbook/errors.js'
import { InputError, messageOf } from '../values/input-error.js'
import { readJsonValue } from '../values/json-reader.js'
import { writeJsonValue } from '../values/json-writer.js'
import { fromJson } from '../values/json.js'
import { isDict, typeName, type Dict } from '../values/value.js'
import { interruption } from './terminal.js'

interface Flags {
  name: string
  file: string | undefined
  check: boolean
  diff: boolean
}

export const MODULE_FLAGS = {
  check: { alias: 'C', type: 'boolean', default: false, describe: 'Change nothing, and say what would change' },
  diff: { alias: 'D', type: 'boolean', default: false, describe: "Return each change under 'diff'" },
} as const

export const moduleCommand: CommandModule<object, Flags> = {
  command: 'module <name> [file]',
  describe: 'Run one module: JSON arguments in, one JSON object out',
  builder: yargs =>
    yargs
      .positional('name', { type: 'string', demandOption: true, describe: "The module; 'trueup doc' lists them" })
      .positional('file', { type: 'string', describe: 'Its arguments; by default, standard input' })
      .options(MODULE_FLAGS),

  async handler({ name, file, check, diff }) {
    await refuseAction(name)
    const given = await readArguments(file)
    // Ansible passes its own settings among the arguments.
    const args: Dict = new Map([...given].filter(([key]) => !String(key).startsWith('_ansible_')))
    const result = await withRuntime(modules =>
      modules.invokeForCaller(name, args, {
        checkMode: check || given.get('_ansible_check_mode') ? 'forecast' : 'off',
        diffMode: diff || given.get('_ansible_diff') === true,
        signal: interruption(EXIT.error),
        env: { ...process.env },
        cwd: process.cwd(),
      }),
    )
    const noLog = given.get('_ansible_no_log') === true
    print(given.has('_ansible_version') ? forAnsible(result, { noLog }) : result)
    if (result.failed) process.exitCode = EXIT.error
  },
}

/** 'trueup doc' lists the executor's actions among the modules. */
async function refuseAction(name: string): Promise<void> {
  if (registry.find(name)) return
  const { findAction } = await import('../playbook/actions/index.js')
  if (findAction(name))
    throw new InputError(`${name} works on a play's variables, so it runs only in a playbook. Use 'trueup play'.`)
}

async function readArguments(file: string | undefined): Promise<Dict> {
  if (!file && process.stdin.isTTY)
    throw new InputError('Give the arguments as a JSON object, in a file or on standard input.')
  const source = file ? readTextFile(file) : await readTextStream(process.stdin, 'standard input')
  const value = source.trim() ? readJsonValue(source, file || 'stdin') : new Map()
  if (!isDict(value)) throw new InputError(`The arguments must be a JSON object, not a ${typeName(value)}.`)
  return [value.get('ANSIBLE_MODULE_ARGS'), value].find(isDict) ?? value
}

const print = (result: ModuleResult): void =>
  void process.stdout.write(`${writeJsonValue(fromJson(result), { separators: [',', ':'] })}\n`)

export const printModuleFailure = (error: unknown): void =>
  print({ changed: false, failed: true, msg: messageOf(error) })
