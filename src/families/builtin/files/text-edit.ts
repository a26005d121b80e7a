import { matchesIn } from '../../../values/pieces.js'

/** Puts `text` in the place of a stretch of the old text. Offsets count every line end as one character. */
export interface Splice {
  start: number
  end: number
  text: string
}

/** A line, with its `\n` if it has one. */
export type Line = Splice

export const withPlainLineEnds = (text: string): string => text.replace(/\r\n?/g, '\n')

export const linesOf = (text: string): Line[] =>
  matchesIn(text, /[^\n]*\n|[^\n]+/g, ({ 0: line, index }) => ({ start: index, end: index + line.length, text: line }))

export const terminated = (line: string): string => (line.endsWith('\n') ? line : `${line}\n`)

/** Adds whole lines at the start of a line, or at the end of the text, whose last line may have no end yet. */
export const insertion = (text: string, at: number, lines: string): Splice => ({
  start: at,
  end: at,
  text: at > 0 && text[at - 1] !== '\n' ? `\n${lines}` : lines,
})

/**
 * Makes splices, given in order, in text with any line ends. Those outside the splices stay as they are, and new lines
 * end as most of the old ones do.
 */
export function applySplices(original: string, splices: Splice[]): string {
  const count = (ending: RegExp): number => original.match(ending)?.length ?? 0
  const ending = count(/\r\n/g) > count(/(?<!\r)\n/g) ? '\r\n' : '\n'
  let position = 0
  const take = (length: number): string => {
    const from = position
    for (let taken = 0; taken < length; taken++) position += original.startsWith('\r\n', position) ? 2 : 1
    return original.slice(from, position)
  }
  let [result, reached] = ['', 0]
  for (const { start, end, text } of splices) {
    result += take(start - reached)
    const old = take(end - start)
    result += withPlainLineEnds(old) === text ? old : text.replace(/(?<!\r)\n/g, ending)
    reached = end
  }
  return result + original.slice(position)
}
