import attempt from 'lodash/attempt.js'
import escapeRegExp from 'lodash/escapeRegExp.js'
import type { Files } from './files.js'

/** Python's fnmatch: `*`, `?`, `[set]` and `[!set]`. Every other character, a backslash too, stands for itself. */
export function wildcardPattern(wildcards: string): RegExp {
  const source = wildcards.replace(/\*+|\[(!|(?!!))(.[^\]]*)\]|./gsu, (piece, negation?: string, set?: string) => {
    if (set) return `[${negation ? '^' : ''}${set.replace(/(.)(?:-(.))?/gsu, (_, from, to = from) => range(from, to))}]`
    return piece.startsWith('*') ? '.*' : piece === '?' ? '.' : escapeRegExp(piece)
  })
  // Between two stars the first fit will do. A lookahead is never tried again, so many stars cost no more than few.
  let group = 0
  const linear = source.replace(
    /\.\*((?:\\.|[^\\])+?)(?=\.\*)/gsu,
    (_, part: string) => `(?=(.*?${part}))(?:\\${++group})`,
  )
  return new RegExp(`^${linear}$`, 'su')
}

function range(from: string, to: string): string {
  const [first = 0, last = 0] = [from.codePointAt(0), to.codePointAt(0)]
  return first <= last ? `\\u{${first.toString(16)}}-\\u{${last.toString(16)}}` : ''
}

/** Python's glob: the absolute paths that match, links that lead nowhere included. A wildcard skips hidden names. */
export function expandWildcards(files: Files, wildcards: string, cwd: string): string[] {
  let found = [wildcards.startsWith('/') ? '' : cwd]
  for (const part of wildcards.replace(/^\//, '').split('/')) {
    const pattern = /[*?[]/.test(part) && wildcardPattern(part)
    found = found.flatMap(folder => {
      if (!pattern) return [`${folder}/${part}`]
      const names = attempt(() => files.list(`${folder}/`))
      return (names instanceof Error ? [] : names)
        .filter(name => pattern.test(name) && (part[0] === '.' || name[0] !== '.'))
        .map(name => `${folder}/${name}`)
    })
  }
  return found.filter(file => files.peek(file, { follow: false }))
}
