import { formatLocation } from '../../../values/input-error.js'
import { matchesIn } from '../../../values/pieces.js'

/** A line, with those that a backslash at its end joins to it. */
const LOGICAL_LINE = /^(?=.)(?:.*\\[ \t]*\n)*.*/gm
const ASSIGNMENT = /^(?:export\s+)?([A-Za-z_][\w.]*)=(.*)$/

/** community.okd's parameter file. It is not oc's: quotes and `#` are part of a value, and a bad line is skipped. */
export function readEnvFile(source: string, file: string, warn: (message: string) => void): [string, string][] {
  const text = source.replace(/\r\n?/g, '\n')
  return matchesIn(text, LOGICAL_LINE, ({ 0: lines, index: offset }): [string, string] | undefined => {
    const line = lines
      .split('\n')
      .map(each => each.trim().replace(/\\$/, ' '))
      .join('')
      .trim()
    const [, name, value = ''] = ASSIGNMENT.exec(line) ?? []
    if (name) return [name, value]
    if (line && !line.startsWith('#'))
      warn(`${formatLocation({ file, text, offset })}: This line is not NAME=value, so it is skipped.`)
    return undefined
  }).filter(pair => pair !== undefined)
}
