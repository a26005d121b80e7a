import type { Files } from '../../machine/files/files.js'
import { expandWildcards } from '../../machine/files/wildcards.js'

/** The regular files that match a shell pattern, sorted. A relative pattern gives paths that begin with `folder`. */
export const globFiles = (files: Files, pattern: string, folder: string): string[] =>
  expandWildcards(files, pattern, folder).filter(file => files.peek(file)?.isFile())
