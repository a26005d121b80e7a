import fs from 'node:fs'
import path from 'node:path'
import yargs from 'yargs'
import { splitWords } from '../../machine/processes/command-line.js'
import type { RunOptions } from '../../playbook/run/state.js'
import { messageOf } from '../../values/input-error.js'
import { parseBoolean } from '../../values/text.js'
import { PLAY_FLAGS, type PlayFlags } from '../flags/ansible-flags.js'
import { YARGS_CONFIGURATION, forYargs, readCommandLine, unmark } from '../flags/argparse.js'
import { UsageError } from '../flags/flag.js'
import { taskOptions } from '../options.js'
import type { OperatorFlags } from './flags.js'

/** These need a person, run nothing, or are for a single run: its reports, its plan and its leftovers. */
const NOT_FOR_OPERATORS =
  /^(ask-|list-)|^(step|syntax-check|output|junit|shard|detailed-exitcode|(save-)?plan|confirm|app|adopt|prune|help|version)$/

/** `--ansible-args`, read as the flags of `trueup play`. */
export function readAnsibleArgs(text = ''): PlayFlags {
  try {
    const line = readCommandLine(splitWords(text), { flags: PLAY_FLAGS })
    if (line.operands.length) throw new Error('It takes only flags. Name playbooks in watches.yaml.')
    const [refused] = line.flags.find(([name]) => NOT_FOR_OPERATORS.test(name)) ?? []
    if (refused) throw new Error(`An operator's runs cannot take --${refused}. Remove it.`)
    const parser = yargs(forYargs(line, false)).parserConfiguration(YARGS_CONFIGURATION).middleware(unmark, true)
    return parser.options(PLAY_FLAGS).fail(false).parseSync() as object as PlayFlags
  } catch (error) {
    throw new UsageError(`In --ansible-args: ${messageOf(error)}`)
  }
}

/** The operator's environment, with what its flags set. */
export function environmentOf(flags: OperatorFlags): NodeJS.ProcessEnv {
  const [roles, collections] = [flags['ansible-roles-path'], flags['ansible-collections-path']]
  return {
    ...process.env,
    ...(roles && { ANSIBLE_ROLES_PATH: roles }),
    ...(collections && { ANSIBLE_COLLECTIONS_PATH: collections }),
  }
}

/** What each run's options start from. The inventory is written to `folder`. */
export function playOptions(
  args: PlayFlags,
  { env, check, signal }: Pick<RunOptions, 'env' | 'check' | 'signal'>,
  folder: string,
): Promise<RunOptions> {
  // Only localhost is local: a host that a role adds, or delegates to, is reached as usual.
  const localhost = path.join(folder, 'hosts')
  fs.writeFileSync(localhost, 'localhost ansible_connection=local\n')
  const inventory = [...(env.ANSIBLE_INVENTORY || localhost).split(','), ...(args.inventory ?? [])].filter(Boolean)
  return taskOptions(
    { ...args, inventory },
    {
      env,
      check: check || args.check,
      signal,
      legacy: args['legacy-templating'] ?? parseBoolean(env.TRUEUP_LEGACY_TEMPLATING ?? true) ?? true,
      ask: undefined,
    },
  )
}
