import { distance } from 'fastest-levenshtein'
import minBy from 'lodash/minBy.js'

/** " Did you mean 'x'?" when a known name is close enough to be a typo, else nothing. */
export function suggest(name: string, known: Iterable<string>): string {
  const typed = name.toLowerCase()
  // The collection in a qualified name is no reason to allow more slips in the rest.
  const allowed = Math.min(3, Math.max(1, Math.floor((typed.length - typed.lastIndexOf('.') - 1) / 4)))
  const gap = (other: string): number => slips(typed, other.toLowerCase(), allowed)
  const nearest = minBy([...known], gap)
  const close = nearest !== undefined && nearest !== name && gap(nearest) <= allowed
  return close && gap(nearest) < name.length ? ` Did you mean '${nearest}'?` : ''
}

/** The edit distance, where two letters in the wrong order count as one slip. Exact only up to `allowed`. */
function slips(typed: string, other: string, allowed: number): number {
  const plain = distance(typed, other)
  if (plain < 2 || plain > allowed + 1) return plain
  const swapped = (at: number): string =>
    typed.slice(0, at) + typed.charAt(at + 1) + typed.charAt(at) + typed.slice(at + 2)
  return Array.from(typed).reduce((least, _, at) => Math.min(least, 1 + distance(swapped(at), other)), plain)
}
