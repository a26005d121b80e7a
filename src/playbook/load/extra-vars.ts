import { expandHome } from '../../machine/files/expand-path.js'
import { isDict, type Dict } from '../../values/value.js'
import { EXIT, fatally, runError } from '../errors.js'
import type { Sources } from '../sources.js'
import { combined } from '../variables/layers.js'
import { splitWords } from './key-value.js'

/** Reads each `-e`: `@file`, YAML or JSON, or `k=v` pairs. The last to set a name wins. */
export const loadExtraVars = (options: (string | Dict)[], sources: Sources, merges: boolean): Dict =>
  combined(
    options.map(option => (typeof option === 'string' ? fatally(EXIT.error, () => read(option, sources)) : option)),
    merges,
  )

function read(option: string, sources: Sources): Dict {
  if (option.startsWith('@')) return sources.readVariables(expandHome(option.slice(1)))
  if (/^\s*[[{]/.test(option)) {
    const value = sources.parseYaml(option, '--extra-vars')
    if (isDict(value)) return value
  } else {
    const words = splitWords(option)
    if (words.every(word => word.key))
      return new Map(words.map(({ key = '', value = '' }) => [key, sources.author(value)]))
  }
  // The option's text is left out: it may hold a password.
  throw runError(
    'Each -e takes key=value pairs, a YAML or JSON mapping, or @file. Put a value that has spaces in quotes.',
  )
}
