import { isDeepStrictEqual } from 'node:util'
import { parseBoolean } from '../../values/text.js'
import { builtInName } from './python-plugins.js'
import type { Settings } from './settings.js'
import { TABLE } from './table/index.js'
import type { Setting } from './table/row.js'

/** Stops at a setting that would change the run and is not honoured. Gives the warnings that the others earn. */
export function checkSettings({ config, strategy }: Settings, legacy: boolean): string[] {
  const warnings: string[] = []
  const { distrusted } = config.file
  if (distrusted) warnings.push(`${distrusted} is not read: anyone may write to its folder. Name it in ANSIBLE_CONFIG.`)

  const unshown = new Set<string>()
  for (const name of config.mentioned()) {
    const { standing, note, type }: Setting = TABLE[name]
    const written = config.written(name)
    // Ansible reads a plugin's options only when it uses the plugin.
    if (!written || (standing === 'no-bearing' && name.includes('.'))) continue
    const value = config.get(name)
    if (type === 'boolean' && standing === 'honoured' && written.text && parseBoolean(written.text) === undefined)
      warnings.push(`The setting ${written.name} counts as false: '${written.text}' is neither true nor false.`)
    if (written.text === '' || isDeepStrictEqual(value, config.defaultOf(name))) continue
    if (standing === 'display-only') unshown.add(written.name)
    if (standing === 'refused' || (standing === 'refused-if-legacy' && legacy))
      throw config.refusal(name, `This setting is not supported. ${note}. Remove it, or leave it at its default.`)
  }
  if (unshown.size)
    warnings.push(`These settings only change Ansible's display, and are ignored: ${[...unshown].join(', ')}.`)

  if (!['linear', 'free', 'host_pinned'].includes(builtInName(strategy)))
    throw config.refusal('DEFAULT_STRATEGY', 'This strategy is not supported. Use linear, free or host_pinned.')
  // The tags of those of Jinja that are not built in are errors.
  if (config.get('DEFAULT_JINJA2_EXTENSIONS').some(name => !name.startsWith('jinja2.ext.')))
    throw config.refusal('DEFAULT_JINJA2_EXTENSIONS', "Only Jinja's own extensions are supported. Remove the others.")
  const known = config.defaultOf('VARIABLE_PRECEDENCE') as string[]
  for (const entry of config.get('VARIABLE_PRECEDENCE').filter(each => !known.includes(each)))
    warnings.push(`The setting precedence has '${entry}', which is ignored. It takes ${known.join(', ')}.`)
  return [...new Set(warnings)]
}
