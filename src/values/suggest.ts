import { distance } from 'fastest-levenshtein'
import minBy from 'lodash/minBy.js'

/** " Did you mean 'x'?" when a known name is close enough to be a typo, else nothing. */
export function suggest(name: string, known: Iterable<string>): string {
  const gap = (other: string): number => distance(name.toLowerCase(), other.toLowerCase())
  const nearest = minBy([...known], gap)
  const close = nearest !== undefined && nearest !== name && gap(nearest) <= Math.max(2, name.length / 3)
  return close && gap(nearest) < name.length ? ` Did you mean '${nearest}'?` : ''
}
