import { matchesIn } from './pieces.js'

const LINE_ENDS = String.raw`\n-\r\x1c-\x1e\x85\u2028\u2029`
const LINE = new RegExp(`(?!$)([^${LINE_ENDS}]*)(?:\r\n|[^]|$)`, 'g')

/** Python's `str.splitlines`. */
export const splitLines = (text: string, keepEnds = false): string[] =>
  matchesIn(text, LINE, ([whole, line = '']) => (keepEnds ? whole : line))
