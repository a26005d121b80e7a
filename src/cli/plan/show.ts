import type { CommandModule } from 'yargs'
import { text } from '../flags/flag.js'

export const SHOW_FLAGS = {
  format: { ...text, choices: ['text', 'markdown'], describe: "markdown suits a pull request's comment" },
} as const

export const showCommand: CommandModule<object, { file: string; format: string | undefined }> = {
  command: 'show <file>',
  describe: 'Print a saved plan',
  builder: yargs =>
    yargs
      .positional('file', { type: 'string', demandOption: true, describe: "From 'play --check --save-plan'" })
      .options(SHOW_FLAGS),
  handler: async ({ file, format }) =>
    void process.stdout.write((await import('./show-file.js')).showFile(file, format)),
}
