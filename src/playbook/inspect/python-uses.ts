import path from 'node:path'
import { lineAndColumn, type Location } from '../../values/input-error.js'

const FILES_SHOWN = 3
const LINES_SHOWN = 5

/** The places where a playbook needs Python, by the plugin that needs it. */
export class PythonUses {
  /** By plugin and file, the lines. */
  private readonly places = new Map<string, Map<string, Set<number>>>()

  add(kind: 'module' | 'action' | 'lookup' | 'filter' | 'test', name: string, location: Location | undefined): void {
    if (!location) return
    const files = this.places.get(`${kind} ${name}`) ?? new Map<string, Set<number>>()
    this.places.set(`${kind} ${name}`, files)
    files.set(location.file, (files.get(location.file) ?? new Set<number>()).add(lineAndColumn(location).line))
  }

  /** Each plugin once, with the first of its places or with all. */
  listing(showsAll: boolean): string[] {
    if (this.places.size === 0) return []
    const lines = ['', '  These run in Python:']
    for (const [plugin, files] of [...this.places].sort(([a], [b]) => (a < b ? -1 : 1))) {
      const all = Array.from(files, ([file, numbers]) => ({ file, numbers: [...numbers].sort((a, b) => a - b) }))
      const shown = showsAll
        ? all
        : all.slice(0, FILES_SHOWN).map(each => ({ ...each, numbers: each.numbers.slice(0, LINES_SHOWN) }))
      const left = count(all) - count(shown)
      lines.push(`    ${plugin}`, ...shown.map(({ file, numbers }) => `      ${shortened(file)}:${numbers.join(', ')}`))
      if (left) lines.push(`      and ${left} more, which -v shows`)
    }
    return lines
  }
}

const count = (files: { numbers: number[] }[]): number => files.reduce((sum, each) => sum + each.numbers.length, 0)

function shortened(file: string): string {
  const relative = path.relative('.', file)
  return relative.startsWith('..') ? file : relative
}
