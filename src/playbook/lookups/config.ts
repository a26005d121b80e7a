import fs from 'node:fs'
import path from 'node:path'
import { markTemporary } from '../../machine/cleanup-on-kill.js'
import { makeFolders } from '../../machine/files/make-folders.js'
import { asString } from '../../templating/convert.js'
import type { Engine } from '../../templating/engine.js'
import { InputError, reasonOf } from '../../values/input-error.js'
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

const SECRET = /\.(become_pass|private_key|private_key_passphrase)$/

interface Found {
  value: Value
  origin: string
}

const runFolders = new WeakMap<Config, string>()

export const config: Lookup = async (terms, given, context, engine) => {
  const options = readOptions('config', OPTIONS, given, context, engine)
  const prefix = prefixOf(options.plugin_type, options.plugin_name)
  const found: Value[] = []
  for (const term of terms.map(asString)) {
    const name = prefix + term
    let setting: Found | undefined
    if (name === 'CONFIG_FILE') setting = { value: context.config.file.path ?? null, origin: '' }
    else if (isSettingName(name) && !term.includes('.')) setting = await readSetting(name, context.config, engine)
    if (setting) {
      const value = name === 'DEFAULT_LOCAL_TMP' ? runFolder(context.config) : setting.value
      if (SECRET.test(name) && typeof value === 'string') context.markSecret(value)
      found.push(options.show_origin ? [value, setting.origin] : value)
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

/** A setting as a task sees it: a playbook variable, where the setting has one, comes first. */
export async function readSetting(name: SettingName, settings: Config, engine: Engine): Promise<Found> {
  const row: Row = TABLE[name]
  const typed = (value: SettingValue): Value =>
    row.type === 'float' && typeof value === 'number' ? new Float(value) : value
  const variable = namesOf(row).vars.findLast(each => engine.variables.get(each) != null)
  if (variable !== undefined) {
    const given = await engine.resolve(engine.variables.get(variable) ?? null)
    const value = typeof given === 'string' ? typed(settings.convert(row, { text: given, name: variable })) : given
    return { value, origin: `var: ${variable}` }
  }
  const written = settings.written(name)
  const origin = written ? (written.location?.file ?? `env: ${written.name}`) : 'default'
  return { value: typed(settings.get(name)), origin }
}

/** Ansible gives a private folder below `local_tmp`, which lasts as long as the run. Playbooks write to it. */
function runFolder(settings: Config): string {
  const known = runFolders.get(settings)
  if (known) return known
  const parent = settings.get('DEFAULT_LOCAL_TMP')
  try {
    makeFolders(parent, 0o700)
    const folder = fs.mkdtempSync(path.join(parent, 'trueup-'))
    markTemporary(folder)
    runFolders.set(settings, folder)
    return folder
  } catch (error) {
    throw new InputError(`Cannot make a folder in ${parent}: ${reasonOf(error)}. Set local_tmp to another.`)
  }
}
