import type { CommandModule } from 'yargs'
import { registry } from '../../modules/index.js'
import type { Documented } from '../module/define.js'
import { modulePage } from '../report/module-page.js'

export const DOC_FLAGS = {
  'playbook-dir': {
    type: 'string',
    requiresArg: true,
    describe: "Look among this folder's modules and collections too",
  },
} as const

export const docCommand: CommandModule<object, { name: string | undefined; 'playbook-dir': string | undefined }> = {
  command: 'doc [name]',
  describe: 'List the modules, or describe one',
  builder: yargs => yargs.positional('name', { type: 'string' }).options(DOC_FLAGS),

  async handler({ name, 'playbook-dir': folder }) {
    const { ACTIONS, findAction } = await import('../playbook/actions/index.js')
    const pageOf = async (found: string, modules = registry): Promise<string> =>
      modulePage(findAction(found) ?? (await modules.load(found)), registry.ownEntry(found)?.aliases ?? [])
    if (name) {
      const isOurs = !folder && (findAction(name) ?? registry.ownEntry(name))
      const page = isOurs ? pageOf(name) : (await import('./foreign-doc.js')).routedPage(name, folder, pageOf)
      return void process.stdout.write(await page)
    }

    const all: Documented[] = [...ACTIONS, ...(await Promise.all(registry.entries.map(entry => entry.load())))]
    const width = Math.max(...all.map(module => module.name.length))
    const lines = all.map(module => `${module.name.padEnd(width)}  ${module.summary}\n`).sort()
    process.stdout.write(`${lines.join('')}\n'trueup doc NAME' describes one, or one of Ansible's.\n`)
  },
}
