import fs from 'node:fs'

/** Empty where this system has no such file, or keeps it from us. */
export function readSystemFile(file: string): string {
  try {
    return fs.readFileSync(file, 'utf8').trim()
  } catch {
    return ''
  }
}

/** The rows of a file such as /etc/hosts, as words. */
export const readSystemTable = (file: string): string[][] =>
  readSystemFile(file)
    .split('\n')
    .map(line => line.replace(/(^|\s)[#;].*/, '').trim())
    .filter(Boolean)
    .map(line => line.split(/\s+/))
