// Each piece of a text takes tens of bytes, so a text well within its own limit can still fill the heap with them.
import { LIMITS, checkSize } from './limits.js'

/** Whether each character is one UTF-16 unit, so that JavaScript's positions in the text are Python's. */
export const isNarrow = (text: string): boolean => !/[\ud800-\udbff]/.test(text)

export function charactersOf(text: string): string[] {
  checkSize(text.length, 'pieces')
  return [...text]
}

export function splitAt(text: string, separator: string): string[] {
  const pieces = text.split(separator, LIMITS.pieces + 1)
  checkSize(pieces.length, 'pieces')
  return pieces
}

/** `pattern` is global. */
export const matchesIn = <T>(text: string, pattern: RegExp, pick: (match: RegExpExecArray) => T): T[] =>
  Array.from(text.matchAll(pattern), (match, n) => {
    checkSize(n + 1, 'pieces')
    return pick(match)
  })
