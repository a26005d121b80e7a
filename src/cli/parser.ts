import yargs, { type Argv } from 'yargs'
import { asSentence } from '../values/input-error.js'
import { inventoryCommand, playCommand, runCommand, withVaultActions } from './ansible-commands.js'
import { collectionCommand } from './collection.js'
import { completionCommand } from './completion.js'
import { docCommand } from './doc.js'
import { YARGS_CONFIGURATION, forYargs, readCommandLine, unmark } from './flags/argparse.js'
import { UsageError, type Grammar } from './flags/flag.js'
import { COMMANDS, LINKS } from './grammar.js'
import { moduleCommand } from './module.js'
import { operatorCommand, withOperatorActions } from './operator/command.js'
import { showCommand } from './plan/show.js'
import { sandboxCommand } from './sandbox.js'

export const grammarOf = (program: string): Grammar => {
  const linked = LINKS.get(program)
  if (linked === 'operator') return { flags: {}, commands: { run: COMMANDS.operator, version: { flags: {} } } }
  return linked ? COMMANDS[linked] : { flags: {}, commands: COMMANDS }
}

/** yargs, set up to run the command in `words`. `program` is trueup, or the name of a link to it. */
export function parserFor(program: string, words: string[], version = ''): Argv {
  const grammar = grammarOf(program)
  const line = readCommandLine(words, grammar)
  const reached = line.commands.reduce((outer, name) => outer.commands?.[name] ?? outer, grammar)
  const parser = yargs(forYargs(line, reached.commands !== undefined))
    .scriptName(program)
    .parserConfiguration(YARGS_CONFIGURATION)
    .middleware(unmark, true)
    .strict()
    .recommendCommands()
    .detectLocale(false)
    .version(version)
    .alias('help', 'h')
    .fail((message, error) => {
      throw message ? new UsageError(asSentence(message)) : error
    })
  return withCommands(parser, program)
}

function withCommands(parser: Argv, program: string): Argv {
  switch (LINKS.get(program)) {
    case 'play':
      return parser.command(playCommand('$0'))
    case 'run':
      return parser.command(runCommand('$0'))
    case 'inventory':
      return parser.command(inventoryCommand('$0'))
    case 'vault':
      return withVaultActions(parser)
    case 'operator':
      return withOperatorActions(parser)
    case undefined:
      return parser
        .usage('$0 <command>\n\nRuns Ansible playbooks against Kubernetes and OpenShift.')
        .command(playCommand('play'))
        .command(showCommand)
        .command(runCommand('run'))
        .command(inventoryCommand('inventory'))
        .command('vault', 'Encrypt, decrypt and edit secrets', withVaultActions)
        .command(operatorCommand('operator'))
        .command(moduleCommand)
        .command(docCommand)
        .command(sandboxCommand)
        .command(collectionCommand)
        .command(completionCommand)
        .demandCommand(1, `Name a command: ${Object.keys(COMMANDS).join(', ')}`)
  }
}
