import path from 'node:path'
import { expandPath } from '../../machine/files/expand-path.js'
import { InputError, type Location } from '../../values/input-error.js'
import { parseBoolean } from '../../values/text.js'
import { runError } from '../errors.js'
import { ConfigFile } from './config-file.js'
import { TABLE, type SettingName, type ValueOf } from './table/index.js'
import { namesOf, type Row, type SettingValue } from './table/row.js'

/** A setting as the user wrote it. */
export interface Written {
  text: string
  /** The variable, or the key of ansible.cfg. */
  name: string
  /** Only for ansible.cfg. */
  location?: Location | undefined
}

/** Reads the table's settings: from the environment, else from ansible.cfg, else the default. */
export class Config {
  readonly file: ConfigFile
  private readonly values = new Map<SettingName, SettingValue>()

  constructor(
    private readonly env: NodeJS.ProcessEnv,
    private readonly cwd: string,
  ) {
    this.file = new ConfigFile(env, cwd)
  }

  get<Name extends SettingName>(name: Name): ValueOf<Name> {
    if (!this.values.has(name)) {
      const written = this.written(name)
      this.values.set(name, written ? this.convert(TABLE[name], written) : this.defaultOf(name))
    }
    return this.values.get(name) as ValueOf<Name>
  }

  /** Undefined where the default would apply. */
  given<Name extends SettingName>(name: Name): ValueOf<Name> | undefined {
    return this.written(name) && this.get(name)
  }

  written(setting: SettingName): Written | undefined {
    const row: Row = TABLE[setting]
    const { env, ini } = namesOf(row)
    const variable = env.findLast(name => this.env[name] !== undefined)
    if (variable !== undefined) {
      const text = this.env[variable] ?? ''
      return !text && (row.type === 'integer' || row.type === 'float') ? undefined : { text, name: variable }
    }
    const key = ini.findLast(name => this.file.get(name) !== undefined)
    if (key === undefined) return undefined
    return { text: this.file.get(key) ?? '', name: key.replace(/^.*\./, ''), location: this.file.locate(key) }
  }

  /** The settings that the file or an `ANSIBLE_*` variable mentions. */
  mentioned(): SettingName[] {
    const names = new Set([...this.file.names, ...Object.keys(this.env).filter(name => name.startsWith('ANSIBLE_'))])
    const all = names.size ? (Object.keys(TABLE) as SettingName[]) : []
    return all.filter(setting => TABLE[setting].names.split(' ').some(name => names.has(name)))
  }

  /** An error that names the setting, and points to it if it is in the file. */
  refusal(setting: SettingName, message: string): InputError {
    const written = this.written(setting)
    return runError(written ? `${message} (${written.name} = ${written.text})` : message, written?.location)
  }

  defaultOf(name: SettingName): SettingValue {
    const row: Row = TABLE[name]
    if (typeof row.default !== 'string') return row.default
    return this.convert(row, { name, text: row.default.replace('{{HOME}}', () => this.get('ANSIBLE_HOME')) })
  }

  convert(row: Row, { text: raw, name, location }: Written): SettingValue {
    const text = location && row.type !== 'list' ? unquote(raw) : raw
    const refuse = (wanted: string): never => {
      throw new InputError(`The setting ${name} must be ${wanted}, not '${text}'.`, location)
    }
    // A path in the file starts from the file's own folder.
    const base = location ? path.dirname(location.file) : this.cwd
    const resolve = (each: string): string =>
      path.resolve(
        base,
        expandPath(
          each.replace('{{CWD}}', () => this.cwd),
          this.env,
        ),
      )
    if (!text && row.type !== 'boolean' && (row.choices || typeof row.default === 'number')) return row.default
    switch (row.type) {
      case 'boolean':
        // As in Ansible, whatever is not true is false.
        return parseBoolean(text) ?? false
      case 'integer':
        return /^\s*[-+]?\d+(\.0*)?\s*$/.test(text) ? Number(text) : refuse('a whole number')
      case 'float':
        return Number.isNaN(Number(text)) ? refuse('a number') : Number(text)
      case 'list':
        return split(text, ',').map(unquote)
      case 'path':
        return text ? resolve(text) : row.default === null ? null : base
      case 'pathspec':
        return split(text, ':').map(resolve)
      case 'pathlist':
        return split(text, ',').map(resolve)
      case 'string':
        if (!row.choices) return text
        return row.choices.find(each => each === text.toLowerCase()) ?? refuse(`one of ${row.choices.join(', ')}`)
    }
  }
}

const split = (text: string, separator: string): string[] => text.split(separator).flatMap(part => part.trim() || [])

const unquote = (text: string): string => text.replace(/^(["'])(.*)\1$/s, '$2')
