import type { CommandModule } from 'yargs'
import { OPERATOR_FLAGS, type OperatorFlags } from './flags.js'

export const operatorCommand = (command: string): CommandModule<object, OperatorFlags> => ({
  command,
  describe: 'Run the roles of watches.yaml as an operator',
  builder: OPERATOR_FLAGS,
  handler: async flags => (await import('./run.js')).runOperator(flags),
})
