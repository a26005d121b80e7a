import { expandWildcards } from '../../module/wildcards.js'
import { statOf } from '../paths.js'

/** The regular files that match a shell pattern, sorted. A relative pattern gives paths that begin with `folder`. */
export const globFiles = (pattern: string, folder: string): string[] =>
  expandWildcards(pattern, folder).filter(file => statOf(file)?.isFile())
