import fs from 'node:fs'
import { expandWildcards } from '../../module/wildcards.js'

/** Undefined for whatever cannot be examined, as with Python's `os.path` tests. */
export function statOf(file: string, { follow = true } = {}): fs.Stats | undefined {
  try {
    return (follow ? fs.statSync : fs.lstatSync)(file)
  } catch {
    return undefined
  }
}

/** The regular files that match a shell pattern, sorted. A relative pattern gives paths that begin with `folder`. */
export const globFiles = (pattern: string, folder: string): string[] =>
  expandWildcards(pattern, folder).filter(file => statOf(file)?.isFile())
