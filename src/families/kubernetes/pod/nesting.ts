/** The name that a source gets inside a folder. It is empty for `site/`, `.` and `..`, which stand for their content. */
export const nameToNestUnder = (source: string): string =>
  source.slice(source.lastIndexOf('/') + 1).replace(/^\.\.?$/, '')
