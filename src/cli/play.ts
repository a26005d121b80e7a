import type { Argv, CommandModule } from 'yargs'
import { PLAY_FLAGS, type PlayFlags } from './play-flags.js'

export const playCommand: CommandModule<object, PlayFlags> = {
  command: 'play <playbooks..>',
  describe: 'Run playbooks',
  builder: yargs =>
    yargs
      .positional('playbooks', { type: 'string', array: true, demandOption: true })
      .options(PLAY_FLAGS) as Argv<PlayFlags>,
  handler: async flags => (await import('./play-run.js')).play(flags),
}
