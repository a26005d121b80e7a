import type { Argv, CommandModule } from 'yargs'
import { OPERATOR_FLAGS, type OperatorFlags } from './flags.js'

export const operatorCommand = (command: string): CommandModule<object, OperatorFlags> => ({
  command,
  describe: 'Run the roles of watches.yaml as an operator',
  builder: OPERATOR_FLAGS,
  handler: async flags => (await import('./run.js')).runOperator(flags),
})

/** The commands of `ansible-operator`. */
export const withOperatorActions = (yargs: Argv): Argv =>
  yargs
    .command(operatorCommand('run'))
    .command('version', 'Print the version', {}, async () => {
      const { versionOf } = await import('../version.js')
      process.stdout.write(`${versionOf('ansible-operator')}\n`)
    })
    .demandCommand(1, 'Name a command: run, version')
