import { suggest } from '../values/suggest.js'
import type { InvokeOptions, PlayOptions } from './types.js'

export const INVOKE_OPTIONS: (keyof InvokeOptions)[] = ['check', 'diff', 'env', 'signal', 'modules']

export const PLAY_OPTIONS: (keyof PlayOptions)[] = [
  ...INVOKE_OPTIONS,
  'inventory',
  'limit',
  'shard',
  'tags',
  'skipTags',
  'forks',
  'vaultIds',
  'legacyTemplating',
  'extraVars',
  'onEvent',
  'output',
]

/** Plain JavaScript has no compiler to say so, and a misspelt `check` would change a cluster. */
export function refuseUnknown(options: object, known: string[]): void {
  const name = Object.keys(options).find(key => !known.includes(key))
  if (name !== undefined)
    throw new TypeError(`There is no option '${name}'.${suggest(name, known) || ` There are: ${known.join(', ')}.`}`)
}
