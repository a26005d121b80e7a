import path from 'node:path'
import { formatLocation, lineAndColumn, type Location } from '../values/input-error.js'

const WIDEST = 160

/** A place as Ansible's callbacks give it: the whole path, and the line. */
export const pathOf = (location: Location | undefined): string =>
  location ? `${path.resolve(location.file)}:${lineAndColumn(location).line}` : ''

/** file:line:column, the line itself, and a mark under the column. */
export function showOrigin(location: Location): string {
  const { line, column } = lineAndColumn(location)
  const whole = location.text.slice(location.offset - column + 1).split(/\r?\n/, 1)[0] ?? ''
  const origin = `Origin: ${formatLocation(location)}`
  if (!whole.trim()) return origin
  const cut = Math.max(0, column - WIDEST / 2)
  const margin = `${line} `
  return `${origin}\n${margin}${whole.slice(cut, cut + WIDEST)}\n${' '.repeat(margin.length + column - cut - 1)}^`
}
