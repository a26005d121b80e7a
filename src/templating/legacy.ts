import { readPythonLiteral } from '../values/python/literal.js'
import { toText } from '../values/text.js'
import { Float, OMIT, Opaque, Tuple, Undefined, isDict, type Value } from '../values/value.js'
import { isNumber } from './convert.js'
import { Callable } from './engine.js'
import { Range } from './globals.js'
import { NO_ELSE, finalize, withFinalNewlines } from './output.js'
import { Bytes } from './python/bytes.js'

const LONE_VARIABLE = /^\{\{\s*(?![nN]one\b)\w+\s*\}\}\n?$/
/** One expression with no filter that would make a new text. */
const HANDS_ON = /^\{\{(?:[^|{~+]|\|\s*(?:default|d|ternary|mandatory|first|last)\b)*\}\}$/
const ENDS_AS_TEXT =
  /^\{\{(?:(?!\{\{)[^])*\|\s*(ansible\.builtin\.)?(string|to_(nice_)?(json|yaml))\s*(\([^()]*\))?\s*-?\}\}\n*$/

/**
 * A template's value as ansible-core 2.17 had it. That release printed every value, then read the text back if it looked
 * like a list, a mapping or a boolean.
 */
export function legacyValue(value: Value, source: string, textResults = new Set<string>()): Value {
  if (LONE_VARIABLE.test(source) && (value === null || isNumber(value))) return value
  const printed = printScalar(value)
  if (typeof printed !== 'string') return printed
  const text = withFinalNewlines(printed, source)
  if (typeof text !== 'string' || !/^([[{]|(True|False)$)/.test(printed)) return text
  if (ENDS_AS_TEXT.test(source)) {
    textResults.add(text)
    return text
  }
  if (textResults.has(text) && HANDS_ON.test(source)) return text
  return readPythonLiteral(printed, { jsonWords: true }) ?? text
}

/** Prints the values that would not be read back. */
export function printScalar(value: Value): Value {
  if (value === null || value === NO_ELSE) return ''
  if (typeof value === 'number' || typeof value === 'bigint' || value instanceof Float) return toText(value)
  if (value instanceof Bytes) return value.plain() ?? toText(value)
  if (value instanceof Range) return [...value]
  return value instanceof Tuple || isPrinted(value) ? toText(value) : value
}

/** A template's text, where nothing is read back. */
export const legacyText = (value: Value): string => toText(finalize(printScalar(value), true))

/** Dates, durations and the like. A method that was not called is left to be refused. */
const isPrinted = (value: Value): boolean => value instanceof Opaque && value !== OMIT && !(value instanceof Callable)

/** ansible-core 2.17 rendered a variable whole, so one undefined member left all of it undefined. */
export function undefinedMember(value: Value): Undefined | undefined {
  if (value instanceof Undefined) return value.error ? undefined : value
  if (!Array.isArray(value) && !isDict(value)) return undefined
  return Array.from(value.values(), undefinedMember).find(Boolean)
}

/** What tests said of an undefined value in ansible-core 2.17. Any other test failed on one. */
export const ANSWERS_FOR_UNDEFINED = new Map([
  ...'defined none boolean true false integer float number string mapping sequence sameas'
    .split(' ')
    .map(name => [name, false] as const),
  ...['undefined', 'callable', 'escaped'].map(name => [name, true] as const),
])
