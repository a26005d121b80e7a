import { timeParse, utcFormat, utcParse } from 'd3-time-format'
import type { Files } from '../../../machine/files/files.js'
import { InputError } from '../../../values/input-error.js'
import type { AttributeDiff } from './attributes.js'

/** Seconds since the epoch. Undefined leaves a time as it is. */
export interface Times {
  atime: number | undefined
  mtime: number | undefined
}

/** Reads `now`, `preserve`, or a local time in a strptime format. */
export function parseFileTime(text: string, format: string): number | undefined {
  if (text === 'preserve') return undefined
  if (text === 'now') return Date.now() / 1000
  const date = timeParse(format)(text)
  if (!date || overflows(text, format)) throw new InputError(`The time '${text}' does not fit the format '${format}'.`)
  return date.getTime() / 1000
}

/** d3 reads month 13 as next January, which shows when the time is written out again. Zeros may be mere padding. */
function overflows(text: string, format: string): boolean {
  const digitsOf = (time: string): string => time.replace(/[^1-9]/g, '')
  const date = utcParse(format)(text)
  return !date || digitsOf(utcFormat(format)(date)) !== digitsOf(text)
}

/** True if either time differed; those that did are added to `diff`. */
export function setTimes(files: Files, name: string, wanted: Times, diff?: AttributeDiff): boolean {
  const stats = files.stat(name, { follow: false })
  if (!stats) return true
  const current = { atime: stats.atimeMs / 1000, mtime: stats.mtimeMs / 1000 }
  const differing = (['mtime', 'atime'] as const).filter(key => (wanted[key] ?? current[key]) !== current[key])
  if (differing.length === 0) return false
  files.setTimes(name, wanted.atime ?? current.atime, wanted.mtime ?? current.mtime)
  if (diff) for (const key of differing) [diff.before[key], diff.after[key]] = [current[key], wanted[key]]
  return true
}
