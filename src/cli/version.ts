import packageJson from '../../package.json' with { type: 'json' }
import { completeOptions } from '../playbook/options.js'
import { ansibleVersion } from '../playbook/variables/magic.js'
import { repr } from '../values/text.js'
import { LINKS } from './grammar.js'

/** Through a link, it has Ansible's form. The first line holds no other number, as scripts take the one they find. */
export function versionOf(program: string): string {
  if (!LINKS.has(program)) return packageJson.version
  if (LINKS.get(program) === 'operator') return `${program} version: "v${packageJson.version}" (trueup)`
  const { legacy, settings } = completeOptions({ playbooks: [] })
  const { file, config } = settings
  return [
    `${program} [core ${ansibleVersion(legacy).join('.')}] (trueup)`,
    `config file = ${file ?? 'None'}`,
    `configured module search path = ${repr(config.get('DEFAULT_MODULE_PATH'))}`,
    `ansible collection location = ${config.get('COLLECTIONS_PATHS').join(':')}`,
    `executable location = ${process.argv[1]}`,
    `trueup version = ${packageJson.version}`,
  ].join('\n  ')
}
