import type { Templar } from '../../../templating/templar.js'
import { toText } from '../../../values/text.js'
import { OMIT, type Value } from '../../../values/value.js'
import type { Config } from '../../settings/config.js'
import { TABLE, type SettingName, type ValueOf } from '../../settings/table/index.js'
import { namesOf } from '../../settings/table/row.js'

/** The options of a connection or a become method, as one host's task has them. */
export class HostOptions {
  constructor(
    readonly templar: Templar,
    private readonly config: Config,
  ) {}

  /** A variable beats `given`, which is a keyword or a flag, and that beats the setting. */
  async get<Name extends SettingName>(setting: Name, given?: string): Promise<ValueOf<Name>> {
    const names = namesOf(TABLE[setting]).vars.toReversed()
    const text = (await this.variable(...names)) ?? given
    if (text === undefined) return this.config.get(setting)
    return this.config.convert(TABLE[setting], { name: names.at(-1) ?? setting, text }) as ValueOf<Name>
  }

  /** The first of these that is set. */
  async variable(...names: string[]): Promise<string | undefined> {
    for (const name of names) {
      const value = await this.value(name)
      if (value !== null && value !== OMIT) return toText(value)
    }
    return undefined
  }

  value(name: string): Value | Promise<Value> {
    const written = this.templar.variables.get(name) ?? null
    return typeof written === 'object' && written ? this.templar.resolve(written) : written
  }
}
