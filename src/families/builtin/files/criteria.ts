import type { Stats } from 'node:fs'
import { PERMISSION_BITS, resolveMode } from '../../../machine/files/mode.js'
import { wildcardPattern } from '../../../machine/files/wildcards.js'
import { ModuleFailure } from '../../../module/failure.js'
import type { ArgumentSchema, Arguments } from '../../../module/schema.js'
import { InputError } from '../../../values/input-error.js'
import { compilePattern, matchAtStart } from '../../../values/python/regex.js'

/** What `find` can ask of a file without opening it. */
export const FILE_CRITERIA = {
  patterns: { type: 'list', elements: 'str', aliases: ['pattern'], description: 'Globs, one of which the name fits.' },
  excludes: { type: 'list', elements: 'str', aliases: ['exclude'], description: 'Globs that the name must not fit.' },
  use_regex: { type: 'bool', default: false, description: "Take both as regular expressions, from the name's start." },
  hidden: { type: 'bool', default: false, description: 'Include names that start with a dot.' },
  file_type: { type: 'str', default: 'file', choices: ['any', 'directory', 'file', 'link'], description: 'The kind.' },
  age: { type: 'str', description: 'At least this old, in s, m, h, d or w. With a minus, at most.' },
  age_stamp: { type: 'str', default: 'mtime', choices: ['atime', 'ctime', 'mtime'], description: 'What age goes by.' },
  size: { type: 'str', description: 'At least this large, in b, k, m, g or t. With a minus, at most.' },
  mode: { type: 'raw', description: "Permissions, as text: '0644' or u=rw,go=r." },
  exact_mode: { type: 'bool', default: true, description: 'If false, any one of those permissions is enough.' },
} as const satisfies ArgumentSchema

type Criteria = Arguments<typeof FILE_CRITERIA>

const UNITS: Record<'age' | 'size', Record<string, number>> = {
  age: { '': 1, s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 },
  size: { '': 1, b: 1, k: 2 ** 10, m: 2 ** 20, g: 2 ** 30, t: 2 ** 40 },
}

export function compileCriteria(criteria: Criteria): (name: string, stats: Stats) => boolean {
  const compile = (patterns: string[] = []): RegExp[] =>
    patterns.map(pattern => (criteria.use_regex ? compilePattern(pattern) : wildcardPattern(pattern)))
  const [wanted, unwanted] = [compile(criteria.patterns), compile(criteria.excludes)]
  const [hasAge, hasSize] = [parseBound('age', criteria.age), parseBound('size', criteria.size)]
  const hasMode = parseMode(criteria)
  const now = Date.now()
  return (name, stats) =>
    (criteria.hidden || !name.startsWith('.')) &&
    { any: true, directory: stats.isDirectory(), file: stats.isFile(), link: stats.isSymbolicLink() }[
      criteria.file_type
    ] &&
    (wanted.length === 0 || wanted.some(regex => matchAtStart(regex, name))) &&
    !unwanted.some(regex => matchAtStart(regex, name)) &&
    hasAge(Math.max(0, now - stats[`${criteria.age_stamp}Ms`]) / 1000) &&
    (!stats.isFile() || hasSize(stats.size)) &&
    hasMode(stats.mode & PERMISSION_BITS)
}

function parseBound(kind: keyof typeof UNITS, text: string | undefined): (amount: number) => boolean {
  if (text === undefined) return () => true
  const [, digits, unit = ''] = /^(-?\d+)([a-z]?)$/.exec(text.toLowerCase()) ?? []
  const bound = Number(digits) * (UNITS[kind][unit] ?? NaN)
  if (Number.isNaN(bound)) {
    const units = Object.keys(UNITS[kind]).filter(Boolean).join(', ')
    throw new ModuleFailure(`failed to process ${kind}: give a whole number, and one of ${units}.`, { [kind]: text })
  }
  return amount => (bound < 0 ? amount <= -bound : amount >= bound)
}

function parseMode({ mode, exact_mode: isExact }: Criteria): (mode: number) => boolean {
  if (!mode) return () => true
  if (typeof mode !== 'string') throw new InputError("mode must be text. Put it in quotes, as in '0644'.")
  const bits = resolveMode(mode, 0, false)
  return actual => (isExact ? actual === bits : (actual & bits) !== 0)
}
