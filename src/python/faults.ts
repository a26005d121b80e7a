import os from 'node:os'
import escapeRegExp from 'lodash/escapeRegExp.js'
import findKey from 'lodash/findKey.js'

/** `file:line` of the last frame in that file of a traceback. A crash's traceback runs the other way. */
export function placeIn(stderr: string, file: string): string | undefined {
  const lines = Array.from(
    stderr.matchAll(new RegExp(`File "${escapeRegExp(file)}", line (\\d+)`, 'g')),
    each => each[1],
  )
  const line = lines.at(stderr.includes('most recent call first') ? 0 : -1)
  return line && `${file}:${line}`
}

/** How a process ended, from Python's form of its status. */
export const endingOf = (status: number): string =>
  status < 0
    ? `was killed by ${findKey(os.constants.signals, number => number === -status) ?? `signal ${-status}`}`
    : `exited with status ${status}`
