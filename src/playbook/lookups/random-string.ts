import { Random } from '../../templating/python/random.js'
import { InputError } from '../../values/input-error.js'
import { checkSize } from '../../values/limits.js'
import { toText } from '../../values/text.js'
import { DIGITS, LOWER, PUNCTUATION, pick } from './alphabets.js'
import type { Lookup } from './define.js'
import { readOptions, type Options } from './options.js'

const INCLUDED = { type: 'bool', default: true } as const
const MINIMUM = { type: 'int', default: 0 } as const

const OPTIONS = {
  length: { type: 'int', default: 8 },
  upper: INCLUDED,
  lower: INCLUDED,
  numbers: INCLUDED,
  special: INCLUDED,
  min_numeric: MINIMUM,
  min_lower: MINIMUM,
  min_upper: MINIMUM,
  min_special: MINIMUM,
  override_special: { type: 'str' },
  override_all: { type: 'str' },
  ignore_similar_chars: { type: 'bool', default: false },
  similar_chars: { type: 'str', default: 'il1LoO0' },
  base64: { type: 'bool', default: false },
  seed: { type: 'str' },
} as const

type Draw = [characters: string, count: number]

export const randomString: Lookup = (_terms, given, context, engine) => {
  const options = readOptions('random_string', OPTIONS, given, context, engine)
  const random = new Random(options.seed)
  const drawn = drawsFor(options).map(([characters, count]) => {
    if (!characters) throw new InputError('The options leave no character to choose from.')
    checkSize(count, 'items')
    return pick([...characters], count, random)
  })
  const isSeeded = options.seed !== undefined
  // The real run will generate a different one.
  if (context.checkMode && !isSeeded) context.files.doubts.note('estimated')
  // Ansible does not shuffle a seeded string, and a seed must give the same one here.
  const text = isSeeded
    ? drawn.join('')
    : random
        .shuffled([...drawn.join('')])
        .map(toText)
        .join('')
  return [options.base64 ? Buffer.from(text).toString('base64') : text]
}

/** In the order in which Ansible draws: each minimum, then the rest from all the characters. */
function drawsFor(options: Options<typeof OPTIONS>): Draw[] {
  if (options.override_all) return [[options.override_all, options.length]]
  const left = options.ignore_similar_chars ? options.similar_chars : ''
  const usable = (characters: string): string => [...characters].filter(each => !left.includes(each)).join('')
  const sets = {
    upper: usable(LOWER.toUpperCase()),
    lower: usable(LOWER),
    numbers: usable(DIGITS),
    special: options.override_special || usable(PUNCTUATION),
  }
  const minimums: Draw[] = [
    [sets.numbers, options.min_numeric],
    [sets.lower, options.min_lower],
    [sets.upper, options.min_upper],
    [sets.special, options.min_special],
  ]
  const required = minimums.filter(([, count]) => count > 0)
  const all = (['upper', 'lower', 'numbers', 'special'] as const).map(name => (options[name] ? sets[name] : ''))
  return [...required, [all.join(''), required.reduce((rest, [, count]) => rest - count, options.length)]]
}
