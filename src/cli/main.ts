import yargs from 'yargs'
import packageJson from '../../package.json' with { type: 'json' }
import { EXIT, FatalError } from '../playbook/errors.js'
import { asSentence } from '../values/input-error.js'
import { collectionCommand } from './collection.js'
import { completionCommand } from './completion.js'
import { docCommand } from './doc.js'
import { moduleCommand, printModuleFailure } from './module.js'
import { playCommand } from './play.js'
import { watchReports } from './reports.js'
import { sandboxCommand } from './sandbox.js'
import { printError } from './terminal.js'

const COMMANDS = ['play', 'module', 'doc', 'sandbox', 'collection', 'completion']

/** yargs knows a command's flags only after the command: before it, `--check` would take `module` for its value. */
function withCommandFirst(words: string[]): string[] {
  const command = words.find(word => !word.startsWith('-'))
  return command && COMMANDS.includes(command) ? [command, ...words.toSpliced(words.indexOf(command), 1)] : words
}

const argv = withCommandFirst(process.argv.slice(2))

watchReports()

async function main(): Promise<void> {
  await yargs(argv)
    .scriptName('trueup')
    .usage('$0 <command>\n\nRuns Ansible playbooks against Kubernetes and OpenShift.')
    .parserConfiguration({ 'greedy-arrays': false, 'dot-notation': false, 'parse-positional-numbers': false })
    .command(playCommand)
    .command(moduleCommand)
    .command(docCommand)
    .command(sandboxCommand)
    .command(collectionCommand)
    .command(completionCommand(COMMANDS))
    .demandCommand(1, `Name a command: ${COMMANDS.join(', ')}`)
    .strict()
    .recommendCommands()
    .detectLocale(false)
    .version(packageJson.version)
    .alias('help', 'h')
    .fail((message, error) => {
      throw message ? new FatalError(`${asSentence(message)} See 'trueup --help'.`, undefined, EXIT.usage) : error
    })
    .parseAsync()
}

main().catch((error: unknown) => {
  if (argv[0] === 'module') printModuleFailure(error)
  else for (const fault of [error, ...(error instanceof FatalError ? error.others : [])]) printError(fault)
  process.exitCode = error instanceof FatalError && argv[0] !== 'module' ? error.status : EXIT.error
})
