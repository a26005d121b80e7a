import type { Argv, CommandModule, InferredOptionTypes, Options } from 'yargs'
import { EXIT } from '../playbook/errors.js'
import { painter } from '../report/paint.js'
import { withRuntime } from './runtime.js'
import { interruption } from './terminal.js'

const OPTIONS = {
  'extra-vars': {
    alias: 'e',
    type: 'string',
    array: true,
    requiresArg: true,
    describe: 'Set variables: key=value, YAML or JSON, or @file',
  },
  check: { alias: 'C', type: 'boolean', default: false, describe: 'Change nothing, and say what would change' },
  diff: { alias: 'D', type: 'boolean', default: false, describe: 'Show each change' },
  verbose: { alias: 'v', type: 'count', describe: 'Show results; repeat for more' },
} as const satisfies Record<string, Options>

type Flags = InferredOptionTypes<typeof OPTIONS> & { playbooks: string[] }

export const playCommand: CommandModule<object, Flags> = {
  command: 'play <playbooks..>',
  describe: 'Run playbooks',
  builder: yargs =>
    yargs.positional('playbooks', { type: 'string', array: true, demandOption: true }).options(OPTIONS) as Argv<Flags>,

  async handler({ playbooks, extraVars = [], check, diff, verbose: verbosity }) {
    const [{ runPlaybooks }, { textReport }] = await Promise.all([
      import('../playbook/run/playbook.js'),
      import('../report/text.js'),
    ])
    const { stdout, stderr, env } = process
    const report = textReport({
      out: text => stdout.write(text),
      err: text => stderr.write(text),
      paint: painter(stdout, env),
      verbosity,
      width: Math.max(80, stdout.columns ?? 0),
    })
    const options = {
      playbooks,
      extraVars: [...extraVars],
      check,
      diff,
      verbosity,
      env: { ...env },
      signal: interruption(EXIT.interrupted),
    }
    process.exitCode = await withRuntime(modules => runPlaybooks(options, modules, report))
  },
}
