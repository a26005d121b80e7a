import { InputError } from './input-error.js'

/** Input past these sizes is refused. docs/limits.md states the same numbers. */
export const LIMITS = {
  fileBytes: 64 * 2 ** 20,
  nesting: 200,
  /** Operators, filters or attributes in a row. */
  chain: 1000,
  /** Nodes of one YAML text, and tokens of one template. */
  syntaxNodes: 1_000_000,
  /** Nodes that a YAML file's aliases may add to it. */
  aliasedNodes: 1_000_000,
  /** Variables, macros and included templates inside one another. */
  templateDepth: 200,
  /** Items that one range, repetition, combination or JSON text may make, and loop turns in one template. */
  items: 2_000_000,
  textLength: 64 * 2 ** 20,
  /** Characters, words, lines or matches that one text is cut into. */
  pieces: 5_000_000,
  /** A list or mapping with all that it holds. A shared part counts each time that it appears. */
  valueNodes: 10_000_000,
  valueText: 128 * 2 ** 20,
  /** Above `nesting`, since results and templates wrap what was read. */
  valueDepth: 500,
  /** One match of a regular expression that repeats a group. */
  matchSeconds: 5,
  includeDepth: 300,
  /** Tasks and roles of one playbook, or of one dynamic include, with all that they import. */
  steps: 50_000,
  loopItems: 100_000,
  /** Hosts of an inventory, and likewise its groups. */
  hosts: 100_000,
  /** Characters of a host's name or wildcard pattern. */
  hostName: 1024,
  /** Node instances of one blueprint. */
  nodeInstances: 10_000,
  /** Calls of a blueprint's functions for one value. */
  functionCalls: 100_000,
} as const

/** A limit was passed. Unlike other errors it is never deferred until a value is used. */
export class LimitError extends InputError {}

const UNITS = {
  items: 'items',
  textLength: 'characters',
  pieces: 'pieces of one text',
  valueNodes: 'items in one value',
  valueText: 'characters in one value',
  valueDepth: 'levels of nesting',
}

/** Call before making a list or text whose size the input chose. */
export function checkSize(size: number, what: keyof typeof UNITS): void {
  if (size <= LIMITS[what]) return
  throw new LimitError(`This would make more than ${LIMITS[what]} ${UNITS[what]}. Work on smaller parts.`)
}

/** Puts the limits that JavaScript itself enforces into a user's words. Any other error is given back as it is. */
export function asLimitError(error: unknown): unknown {
  if (!(error instanceof RangeError)) return error
  if (error.message.includes('call stack'))
    return new LimitError('This nests too deeply, or chains too many operations. Split it into smaller parts.')
  return /^Invalid (string|array) length/.test(error.message)
    ? new LimitError(`This would make more than ${LIMITS.textLength} characters. Work on smaller parts.`)
    : error
}
