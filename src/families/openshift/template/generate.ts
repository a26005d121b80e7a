import { randomInt } from 'node:crypto'
import escapeRegExp from 'lodash/escapeRegExp.js'
import { InputError } from '../../../values/input-error.js'
import type { Parameter } from './template.js'

/** In the order that ranges follow. */
const ALPHANUMERICS = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789'
const CLASSES: Record<string, string> = {
  '\\w': `${ALPHANUMERICS}_`,
  '\\d': '0123456789',
  '\\a': ALPHANUMERICS,
  '\\A': '!"#$%&\'()*+,-./:;<=>?@[\\]^_`{|}~',
}
const RUN = /\[([a-zA-Z\d\\-]+)\]\{(\d+)\}/
const RANGE = /\\[wdaA]|[a-zA-Z\d]-[a-zA-Z\d]/g
const LONGEST_RUN = 255
const LONGEST_EXPRESSION = 10_000

type Part = string | { alphabet: string; length: number }

/** A value for `generate: expression`, from a secure source. */
export function generateValue(parameter: Parameter): string {
  const draw = ({ alphabet, length }: Exclude<Part, string>): string =>
    Array.from({ length }, () => alphabet[randomInt(alphabet.length)]).join('')
  return partsOf(parameter)
    .map(part => (typeof part === 'string' ? part : draw(part)))
    .join('')
}

/** A regular expression for every value that the parameter can be given. */
export function generatedPattern(parameter: Parameter): string {
  const run = ({ alphabet, length }: Exclude<Part, string>): string => `[${alphabet.replace(/\W/g, '\\$&')}]{${length}}`
  return partsOf(parameter)
    .map(part => (typeof part === 'string' ? escapeRegExp(part) : run(part)))
    .join('')
}

function partsOf({ name, generate, from }: Parameter): Part[] {
  const refuse = (problem: string): InputError =>
    new InputError(`The parameter ${name} cannot be generated: ${problem}`)
  if (generate !== 'expression') throw refuse(`the only generator is 'expression', not '${generate}'.`)

  if (from.length > LONGEST_EXPRESSION) throw refuse(`its 'from' is over ${LONGEST_EXPRESSION} characters.`)

  const parts: Part[] = []
  const pieces = from.split(RUN)
  for (let n = 0; n < pieces.length; n += 3) {
    const [literal = '', ranges, count] = pieces.slice(n, n + 3)
    parts.push(literal)
    if (ranges === undefined) break
    const length = Number(count)
    if (length < 1 || length > LONGEST_RUN) throw refuse(`{${count}} must be from 1 to ${LONGEST_RUN}.`)
    const alphabets = (ranges.match(RANGE) ?? []).map(range => CLASSES[range] ?? rangeOf(range))
    if (alphabets.length === 0 || alphabets.includes('') || /[a-zA-Z\d]|(?<!\\)-$/.test(ranges.replace(RANGE, '.'))) {
      throw refuse(`[${ranges}] must hold rising ranges such as a-z and 0-9, or \\w, \\d, \\a or \\A.`)
    }
    parts.push({ alphabet: [...new Set(alphabets.join(''))].join(''), length })
  }
  return parts
}

/** Unlike oc's, a range includes its last character. */
const rangeOf = (range: string): string =>
  ALPHANUMERICS.slice(ALPHANUMERICS.indexOf(range.charAt(0)), ALPHANUMERICS.indexOf(range.charAt(2)) + 1)
