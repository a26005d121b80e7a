import packageJson from '../../package.json' with { type: 'json' }
import { loadSettings } from '../playbook/settings/settings.js'
import { repr } from '../values/text.js'
import { LINKS } from './grammar.js'

/** The release that trueup behaves as. */
const ANSIBLE_CORE = '2.20.3'

/** Through a link, it has Ansible's form. The first line holds no other number, as scripts take the one they find. */
export function versionOf(program: string): string {
  if (!LINKS.has(program)) return packageJson.version
  const { file, config } = loadSettings(process.env, process.cwd())
  return [
    `${program} [core ${ANSIBLE_CORE}] (trueup)`,
    `config file = ${file ?? 'None'}`,
    `configured module search path = ${repr(config.get('DEFAULT_MODULE_PATH'))}`,
    `ansible collection location = ${config.get('COLLECTIONS_PATHS').join(':')}`,
    `executable location = ${process.argv[1]}`,
    `trueup version = ${packageJson.version}`,
  ].join('\n  ')
}
