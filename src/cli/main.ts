import path from 'node:path'
import { EXIT, FatalError } from '../playbook/errors.js'
import { findCommand } from './flags/argparse.js'
import { UsageError } from './flags/flag.js'
import { LINKS } from './grammar.js'
import { printModuleFailure } from './module.js'
import { grammarOf, parserFor } from './parser.js'
import { watchReports } from './reports.js'
import { printError } from './terminal.js'

const calledAs = path.basename(process.argv[1] ?? '')
const program = LINKS.has(calledAs) ? calledAs : 'trueup'
const words = process.argv.slice(2)

watchReports()

async function main(): Promise<void> {
  // Through a link it reads the settings, which no other start should pay for.
  const asksVersion = words.some(word => word.startsWith('--v') && '--version'.startsWith(word))
  const version = asksVersion ? (await import('./version.js')).versionOf(program) : ''
  await parserFor(program, words, version).parseAsync()
}

main().catch((error: unknown) => {
  const command = findCommand(words, grammarOf(program))?.name
  if (error instanceof UsageError) error.message += ` See '${command ? `${program} ${command}` : program} --help'.`
  if (command === 'module') printModuleFailure(error)
  else for (const fault of [error, ...(error instanceof FatalError ? error.others : [])]) printError(fault)
  process.exitCode = error instanceof FatalError && command !== 'module' ? error.status : EXIT.error
})
