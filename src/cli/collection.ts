import fs from 'node:fs'
import type { CommandModule } from 'yargs'
import { registry } from '../../modules/index.js'
import packageJson from '../../package.json' with { type: 'json' }
import { Files } from '../machine/files/files.js'
import { InputError } from '../values/input-error.js'

export const COLLECTION_FLAGS = {
  dest: {
    type: 'string',
    demandOption: true,
    requiresArg: true,
    describe: 'A collections path, such as ~/.ansible/collections',
  },
} as const

export const collectionCommand: CommandModule<object, { dest: string }> = {
  command: 'collection',
  describe: 'Write the collection trueup.modules, for use from Ansible',
  builder: yargs => yargs.options(COLLECTION_FLAGS),

  async handler({ dest }) {
    if (typeof dest !== 'string' || !dest) throw new InputError('Give --dest one folder, such as ./collections.')
    const [{ collectionFiles }, { collectionFolder, install }] = await Promise.all([
      import('../collection/contents.js'),
      import('../collection/install.js'),
    ])
    const files = new Files({ cwd: process.cwd() }, false)
    const folder = collectionFolder(files.resolve(dest))
    const script = fs.realpathSync(process.argv[1] ?? '')
    const contents = await collectionFiles(registry, { node: process.execPath, script, version: packageJson.version })
    await install(files, folder, contents)
    process.stdout.write(`${folder}\n`)
  },
}
