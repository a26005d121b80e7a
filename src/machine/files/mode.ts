import { InputError } from '../../values/input-error.js'
import { stringifyJson, type Json } from '../../values/json.js'

export const PERMISSION_BITS = 0o7777

/** The bits that belong to each class of user, its special bit included. */
const CLASS_BITS: Record<string, number> = { u: 0o4700, g: 0o2070, o: 0o1007, a: PERMISSION_BITS }
const PERMISSIONS: Record<string, number> = { r: 0o444, w: 0o222, x: 0o111, s: 0o6000, t: 0o1000 }
const CLASS_SHIFTS: Record<string, number> = { u: 6, g: 3, o: 0 }
const CLAUSE = /^[ugoa]*([-+=][rwxXstugo]*)*$/

/** Always with a leading zero: 0644, but 04755. */
export const formatMode = (mode: number): string => `0${(mode & PERMISSION_BITS).toString(8).padStart(3, '0')}`

/** The permissions that `mode` asks for: a number, octal text, or chmod's symbols applied to `current`. */
export function resolveMode(mode: Json, current: number, isDirectory: boolean, umask = process.umask()): number {
  const octal = typeof mode === 'string' ? /^\s*(?:0o)?([0-7]+)\s*$/i.exec(mode)?.[1] : undefined
  const bits = octal ? parseInt(octal, 8) : mode
  if (typeof bits === 'number' && bits === (bits & PERMISSION_BITS)) return bits
  if (typeof bits !== 'string' || !bits.split(',').every(clause => CLAUSE.test(clause)))
    throw new InputError(`mode must be in octal or symbolic form, like '0644' or 'u=rw,go=r': ${stringifyJson(mode)}.`)
  return bits
    .split(',')
    .reduce((before, clause) => applyClause(clause, before, isDirectory, umask), current & PERMISSION_BITS)
}

function applyClause(clause: string, current: number, isDirectory: boolean, umask: number): number {
  const named = union(clause.replace(/[-+=].*/, ''), letter => CLASS_BITS[letter] ?? 0)
  const actions: string[] = clause.match(/[-+=]\w*/g) ?? []
  const affected = named || PERMISSION_BITS
  return actions.reduce((mode, action) => {
    const asked = union(action.slice(1), letter => bitsOf(letter, mode, isDirectory))
    const bits = asked & (named || ~umask)
    if (action.startsWith('-')) return mode & ~bits
    return (action.startsWith('=') ? mode & ~affected : mode) | bits
  }, current)
}

function bitsOf(letter: string, mode: number, isDirectory: boolean): number {
  if (letter === 'X') return isDirectory || mode & 0o111 ? 0o111 : 0
  return PERMISSIONS[letter] ?? ((mode >> (CLASS_SHIFTS[letter] ?? 0)) & 0o7) * 0o111
}

const union = (letters: string, bitsFor: (letter: string) => number): number =>
  [...letters].reduce((bits, letter) => bits | bitsFor(letter), 0)
