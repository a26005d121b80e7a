/** Each of these is a word of its own where it first appears, with a plural's `s`. */
const ACRONYMS = ['HTTP', 'URL', 'IP']

/** A word ends before a capital that begins another, or where lower case turns to upper after its first letter. */
const WORD = /.(?:(?![A-Z][a-z]|[a-z][A-Z]).)*(?:[a-z](?=[A-Z]))?/gsu

/** A key of a spec as ansible-operator renames it. Roles rely on its oddities, such as `max_cp_us` for `maxCPUs`. */
export function snakeCase(key: string): string {
  const spaced = key.replace(/([a-zA-Z])(\d+)([a-zA-Z]\d+)/g, '$1 $2 $3').replace(/^ +| +$/g, '')
  const words = ACRONYMS.reduce(setApart, spaced)
    .split(/[ _-]/)
    .flatMap(part => part.match(WORD) ?? '')
  const isMarked = /^[A-Z]/.test(spaced) && !ACRONYMS.includes(words[0]?.toUpperCase() ?? '')
  return `${isMarked ? '_' : ''}${words.join('_').toLowerCase()}`
}

const setApart = (text: string, acronym: string): string =>
  text.replace(new RegExp(`${acronym}s?`), (word, at: number) => {
    const isLast = at + word.length === text.length
    return `${at > 0 || isLast ? '_' : ''}${word.toUpperCase()}${isLast ? '' : '_'}`
  })
