import { Templar } from '../../templating/templar.js'
import { InputError } from '../../values/input-error.js'
import { parseBoolean } from '../../values/text.js'
import { isDict, type Dict } from '../../values/value.js'
import { locationOf } from '../../yaml/playbook.js'
import { listed, type Play } from '../model.js'
import { newPlayRun, type Run } from '../run/state.js'
import { hostFor, lookupContextOf } from '../run/task/lookup-context.js'
import { layered } from '../variables/layers.js'

export const flagAt = (options: Dict, key: string, fallback: boolean): boolean =>
  parseBoolean(options.get(key) ?? fallback) ?? false

export function mappingsAt(options: Dict, key: string): Dict[] {
  const items = listed(options.get(key))
  if (items.every(isDict)) return items
  throw new InputError(`'${key}' must be a list of mappings.`, locationOf(options, key))
}

/** What an inventory plugin renders with: only these variables, and the extra ones if its options ask for them. */
export function pluginTemplar(options: Dict, run: Run, layers: Dict[]): Templar {
  const { config, mergesHashes } = run.options.settings
  const usesExtra = flagAt(options, 'use_extra_vars', config.get('inventory.constructed.use_extra_vars'))
  const play: Play = {
    keywords: new Map(),
    folder: process.cwd(),
    sections: [],
    handlers: [],
    roles: [],
    usedRoles: [],
  }
  const playRun = newPlayRun(run, play)
  const variables = layered(usesExtra ? [run.extraVars, ...layers] : layers, mergesHashes)
  return new Templar(variables, hostFor(playRun, lookupContextOf(playRun, play)))
}
