import { asString } from '../../templating/convert.js'
import type { Engine } from '../../templating/engine.js'
import { InputError } from '../../values/input-error.js'
import { suggest } from '../../values/suggest.js'
import { Float, type Value } from '../../values/value.js'
import type { Config } from '../settings/config.js'
import { builtInName } from '../settings/python-plugins.js'
import { TABLE, isSettingName, type SettingName } from '../settings/table/index.js'
import { namesOf, type Row, type SettingValue } from '../settings/table/row.js'
import type { Lookup } from './define.js'
import { readOptions } from './options.js'

const OPTIONS = {
  on_missing: { type: 'str', choices: ['error', 'warn', 'skip'], default: 'error' },
  plugin_type: { type: 'str' },
  plugin_name: { type: 'str' },
  show_origin: { type: 'bool', default: false },
} as const

export const config: Lookup = async (terms, given, context, engine) => {
  const options = readOptions('config', OPTIONS, given, context, engine)
  const prefix = prefixOf(options.plugin_type, options.plugin_name)
  const found: Value[] = []
  for (const term of terms.map(asString)) {
    const name = prefix + term
    if (name === 'CONFIG_FILE' || (isSettingName(name) && !term.includes('.'))) {
      const pair = isSettingName(name)
        ? await read(name, context.config, engine)
        : [context.config.file.path ?? null, '']
      found.push(options.show_origin ? pair : (pair[0] ?? null))
      continue
    }
    const message = `There is no setting '${name}'.${suggest(name, Object.keys(TABLE))}`
    if (options.on_missing === 'error') throw new InputError(message)
    if (options.on_missing === 'warn') engine.host.warn(message)
  }
  return found
}

function prefixOf(type: string | undefined, name: string | undefined): string {
  if (!type && !name) return ''
  if (!type || !name) throw new InputError('Give both plugin_type and plugin_name, or neither.')
  const prefix = `${type}.${builtInName(name)}.`
  if (Object.keys(TABLE).some(each => each.startsWith(prefix))) return prefix
  throw new InputError(
    `The settings of the ${type} plugin '${name}' are not known. docs/settings.md lists those that are.`,
  )
}

/** The value, and where it comes from. */
async function read(name: SettingName, settings: Config, engine: Engine): Promise<Value[]> {
  const row: Row = TABLE[name]
  const typed = (value: SettingValue): Value =>
    row.type === 'float' && typeof value === 'number' ? new Float(value) : value
  const variable = namesOf(row).vars.findLast(each => engine.variables.get(each) != null)
  if (variable !== undefined) {
    const value = await engine.resolve(engine.variables.get(variable) ?? null)
    return [
      typeof value === 'string' ? typed(settings.convert(row, { text: value, name: variable })) : value,
      `var: ${variable}`,
    ]
  }
  const written = settings.written(name)
  return [typed(settings.get(name)), written ? (written.location?.file ?? `env: ${written.name}`) : 'default']
}
