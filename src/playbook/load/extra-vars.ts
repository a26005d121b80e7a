import { expandHome } from '../../machine/files/expand-path.js'
import { isDict, type Dict } from '../../values/value.js'
import { EXIT, FatalError, fatally } from '../errors.js'
import type { Run } from '../run/state.js'
import { combined } from '../variables/layers.js'
import { splitWords } from './key-value.js'

type Context = Pick<Run, 'options' | 'sources' | 'emit'>

// No message quotes the option: it may hold a password.
const FORMS = 'Each -e takes key=value pairs, a YAML or JSON mapping, or @file.'

/** Reads each `-e`: `@file`, YAML or JSON, or `k=v` pairs. The last to set a name wins. */
export const loadExtraVars = (context: Context): Dict =>
  combined(
    context.options.extraVars.map(option =>
      typeof option === 'string' ? fatally(EXIT.error, () => read(option, context)) : option,
    ),
    context.options.settings.mergesHashes,
  )

function read(option: string, { sources, emit }: Context): Dict {
  if (option.startsWith('@')) return sources.readVariables(expandHome(option.slice(1)))
  if (/^[./]/.test(option)) throw new FatalError(`${FORMS} Put @ before a file's name.`, undefined, EXIT.options)
  if (/^\s*[[{]/.test(option)) {
    const value = sources.parseYaml(option, '--extra-vars')
    if (isDict(value)) return value
    throw new FatalError(FORMS, undefined, EXIT.options)
  }
  const words = splitWords(option)
  if (words.some(word => !word.key)) {
    const message = `A word with no = in an -e sets nothing, as in Ansible. ${FORMS} Put a value that has spaces in quotes.`
    emit({ event: 'warning', message })
  }
  return new Map(words.flatMap(({ key, value = '' }) => (key ? [[key, sources.author(value)]] : [])))
}
