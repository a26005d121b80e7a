import { InputError, type Location } from '../../values/input-error.js'
import { toText } from '../../values/text.js'
import { Template, isDict, isLazy, typeName, type Dict, type Value } from '../../values/value.js'
import type { Sources } from '../sources.js'
import { firstWord, splitWords, type Word } from './key-value.js'

export interface Reading {
  sources: Sources
  location: Location | undefined
  /** See `RegistryEntry.freeForm`. */
  freeForm: string[] | undefined
}

/**
 * Reads a mapping, a template that gives one, `k=v` pairs, or a command line with some among it. Words that are no pair
 * are kept apart: they may render to a mapping, and otherwise fail the task only if it runs.
 */
export function readArguments(value: Value, reading: Reading): Value[] {
  if (value === null || isDict(value)) return [value]
  if (Array.isArray(value))
    throw new InputError(`A module's arguments must be a mapping, not a ${typeName(value)}. Remove the dashes.`)
  const { sources, location, freeForm } = reading
  if (isLazy(value) && !(value instanceof Template)) return [freeForm ? new Map([['_raw_params', value]]) : value]
  const text = toText(value)
  // Text marked !unsafe stays text.
  const author = (part: string): Value =>
    value instanceof Template || sources.isAuthored(text) ? sources.author(part, location) : part
  if (freeForm) return [readFreeForm(text, freeForm, author)]

  const words = splitWords(text)
  if (value instanceof Template && words.every(word => !word.key)) return [value]
  const stray = words.filter(word => !word.key && word.text !== '\\').map(word => word.text)
  const pairs = new Map(words.flatMap(({ key, value: part = '' }) => (key ? [[key, author(part)] as const] : [])))
  return stray.length ? [author(stray.join(' ')), pairs] : [pairs]
}

function readFreeForm(text: string, names: string[], author: (part: string) => Value): Dict {
  const isArgument = (word: Word): boolean => names.includes(word.key ?? '')
  const needsSplitting = / \\\n/.test(text) || names.some(name => text.includes(`${name}=`))
  const taken = needsSplitting ? splitWords(text).filter(word => isArgument(word) || word.text === '\\') : []
  let rest = text
  for (const word of taken.toReversed()) {
    const after = rest.slice(word.start + word.text.length)
    // A backslash at a line's end joins it to the next, for `command` too.
    if (isArgument(word) || after.startsWith('\n'))
      rest = rest.slice(0, word.start) + after.replace(isArgument(word) ? /^(\n+| )/ : /^\n/, '')
  }
  const args: Dict = new Map(taken.filter(isArgument).map(({ key = '', value = '' }) => [key, author(value)]))
  return rest.trim() ? args.set('_raw_params', author(args.size ? rest.replace(/(?<! ) +$/, '') : rest)) : args
}

/** What follows `action:` or `local_action:`. */
export function splitAction(
  value: Value,
  { sources, location }: Omit<Reading, 'freeForm'>,
): [string | Template, Value[]] {
  const written = (isDict(value) ? value.get('module') : value) ?? ''
  const line = toText(written).trim()
  const author = (part: string): string | Template =>
    written instanceof Template || sources.isAuthored(toText(written)) ? sources.author(part, location) : part
  const name = firstWord(line)
  if (!name) throw new InputError('This task names no module.')
  const inline = line === name ? null : author(line.slice(name.length).trim())
  if (!isDict(value)) return [author(name), [inline]]
  const others = new Map([...value].filter(([key]) => key !== 'module' && key !== 'args'))
  return [author(name), [others, inline, value.get('args') ?? null]]
}
