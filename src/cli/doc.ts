import type { CommandModule } from 'yargs'
import { registry } from '../../modules/index.js'
import type { Documented } from '../module/define.js'
import { modulePage } from '../report/module-page.js'

export const docCommand: CommandModule<object, { name: string | undefined }> = {
  command: 'doc [name]',
  describe: 'List the modules, or describe one',
  builder: yargs => yargs.positional('name', { type: 'string' }),

  async handler({ name }) {
    const { ACTIONS, findAction } = await import('../playbook/actions/index.js')
    if (name)
      return void process.stdout.write(
        modulePage(findAction(name) ?? (await registry.load(name)), registry.find(name)?.aliases ?? []),
      )

    const all: Documented[] = [...ACTIONS, ...(await Promise.all(registry.entries.map(entry => entry.load())))]
    const width = Math.max(...all.map(module => module.name.length))
    const lines = all.map(module => `${module.name.padEnd(width)}  ${module.summary}\n`).sort()
    process.stdout.write(`${lines.join('')}\n'trueup doc NAME' describes one.\n`)
  },
}
