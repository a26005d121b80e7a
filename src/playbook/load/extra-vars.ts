import { isDict, type Dict, type Value } from '../../values/value.js'
import { EXIT, FatalError, fatally } from '../errors.js'
import type { Sources } from '../sources.js'
import { splitWords } from './key-value.js'

/** Reads each `-e`: `@file`, YAML or JSON, or `k=v` pairs. The last to set a name wins. */
export function loadExtraVars(options: string[], sources: Sources): Dict {
  return new Map(
    options.flatMap(option => {
      const value = fatally(EXIT.error, () => read(option, sources)) ?? new Map()
      // The option's text is left out: it may hold a password.
      if (!isDict(value))
        throw new FatalError('Each -e takes key=value pairs, a YAML or JSON mapping, or @file.', undefined, EXIT.error)
      return [...value]
    }),
  )
}

function read(option: string, sources: Sources): Value {
  if (option.startsWith('@')) return sources.readYaml(option.slice(1))
  if (/^\s*[[{]/.test(option)) return sources.parseYaml(option, '--extra-vars')
  const words = splitWords(option)
  if (words.some(word => word.key === undefined)) return option
  return new Map(words.map(({ key = '', value = '' }) => [key, sources.author(value)]))
}
