import { InputError } from '../../values/input-error.js'
import { lengthOf } from '../convert.js'

const LETTER = String.raw`[\p{L}\p{Nl}\p{No}_]`
const DASH = String.raw`(?<=[\p{L}\p{N}_!"'&.,?])-{2,}(?=[\p{L}\p{N}_])`
const AFTER_HYPHEN = `(?<=${LETTER}-?${LETTER}-)(?=${LETTER}-?${LETTER})`
const PIECE = `[ \\t-\\r]+|${DASH}|[^ \\t-\\r]+?(?:${AFTER_HYPHEN}|(?=[ \\t-\\r]|$|${DASH}))`

const isBlank = (piece: string | undefined): boolean => piece?.trim() === ''

/** One paragraph's lines, as Python's `textwrap` breaks them. */
export function wrap(text: string, width: number, breaks: { longWords: boolean; hyphens: boolean }): string[] {
  if (width <= 0) throw new InputError('the width must be above zero.')
  const pieces = (text.match(breaks.hyphens ? new RegExp(PIECE, 'gu') : /[ \t-\r]+|[^ \t-\r]+/g) ?? []).toReversed()
  const lines: string[] = []
  while (pieces.length) {
    if (lines.length && isBlank(pieces.at(-1))) pieces.pop()
    const line: string[] = []
    let room = width
    let next = pieces.pop()
    for (; next !== undefined && lengthOf(next) <= room; next = pieces.pop()) {
      line.push(next)
      room -= lengthOf(next)
    }
    if (next !== undefined && lengthOf(next) > width && breaks.longWords && room > 0) {
      const head = Array.from(next.slice(0, room * 2))
        .slice(0, room)
        .join('')
      const hyphen = breaks.hyphens ? head.lastIndexOf('-') : -1
      const cut = hyphen > 0 && /[^-]/.test(head.slice(0, hyphen)) ? hyphen + 1 : head.length
      line.push(next.slice(0, cut))
      pieces.push(next.slice(cut))
    } else if (next !== undefined) (line.length ? pieces : line).push(next)
    if (isBlank(line.at(-1))) line.pop()
    if (line.length) lines.push(line.join(''))
  }
  return lines
}
