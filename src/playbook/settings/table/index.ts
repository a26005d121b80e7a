import { DISPLAY } from './display.js'
import { INVENTORY } from './inventory.js'
import { OTHER } from './other.js'
import { PLUGINS } from './plugins.js'
import { REMOTE } from './remote.js'
import type { Row } from './row.js'
import { RUN } from './run.js'

/** Every setting, under the name that `ansible-config list` gives it. A plugin's option is `type.plugin.option`. */
export const TABLE = { ...RUN, ...INVENTORY, ...PLUGINS, ...DISPLAY, ...REMOTE, ...OTHER }

export type SettingName = keyof typeof TABLE

export type ValueOf<Name extends SettingName> = Exclude<((typeof TABLE)[Name] & Row)['value'], undefined>

export const isSettingName = (name: string): name is SettingName => Object.hasOwn(TABLE, name)
