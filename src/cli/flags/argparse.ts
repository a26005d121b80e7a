// Ansible reads its command line with Python's argparse, which differs from yargs on attached values, abbreviations
// and much else. So the words are told apart here, and yargs gets them in a form that it can read in only one way.
import { suggest } from '../../values/suggest.js'
import { UsageError, spellingsOf, type FlagTable, type Flags, type Grammar, type Words } from './flag.js'
import { readGoWords } from './pflag.js'

const HELP: Flags = { help: { type: 'boolean', alias: 'h' }, version: { type: 'boolean' } }

/** No argument can hold it. After it, yargs takes no text for a flag, a number, a quotation or the command `help`. */
const LITERAL = '\0'

export interface CommandLine extends Words {
  /** The command, then any subcommand. */
  commands: string[]
}

const wordsOf = (words: string[], { flags, isGo }: Grammar): Words =>
  (isGo ? readGoWords : readWords)(words, tableOf(flags))

export function readCommandLine(words: string[], grammar: Grammar): CommandLine {
  const found = findCommand(words, grammar)
  if (!found) return { commands: [], ...wordsOf(words, grammar) }
  const line = readCommandLine(words.toSpliced(found.at, 1), found.grammar)
  return { ...line, commands: [found.name, ...line.commands] }
}

/** Flags may come before the command, and a flag's value may be a command's name. */
export function findCommand(
  words: string[],
  { commands = {} }: Grammar,
): { name: string; at: number; grammar: Grammar } | undefined {
  const named = words.flatMap((name, at) => {
    const grammar = Object.hasOwn(commands, name) ? commands[name] : undefined
    return grammar ? { name, at, grammar } : []
  })
  const firstOperand = words.findIndex(word => !word.startsWith('-'))
  return (
    named.find(({ at, grammar }) => !at || areFlags(words.slice(0, at), grammar)) ??
    named.find(({ at }) => at === firstOperand)
  )
}

function areFlags(words: string[], grammar: Grammar): boolean {
  try {
    return wordsOf(words, grammar).operands.length === 0
  } catch (error) {
    if (!(error instanceof UsageError)) throw error
    return Object.values(grammar.commands ?? {}).some(each => areFlags(words, each))
  }
}

const tableOf = (flags: Flags): FlagTable =>
  new Map(
    Object.entries({ ...HELP, ...flags }).flatMap(([name, flag]) =>
      spellingsOf(name, flag).map(each => [each, { name: each === `--no-${name}` ? `no-${name}` : name, flag }]),
    ),
  )

function readWords(words: string[], table: FlagTable): Words {
  const line: Words = { flags: [], operands: [] }
  const rest = [...words]
  for (let word; (word = rest.shift()) !== undefined;) {
    if (word === '--') line.operands.push(...rest.splice(0))
    else if (!isFlag(word, table)) line.operands.push(word)
    else for (const [spelling, attached] of partsOf(word, table)) line.flags.push(take(spelling, attached, rest, table))
  }
  return line
}

/** A word that starts with a dash and names no flag is a value if it has a space or is a negative number. */
function isFlag(word: string, table: FlagTable): boolean {
  if (!word.startsWith('-') || word === '-') return false
  const isKnown = word.startsWith('--')
    ? expansionsOf(splitAtEquals(word)[0], table).length
    : table.has(word.slice(0, 2))
  return Boolean(isKnown) || !/^-\.?\d| /.test(word)
}

type Part = [spelling: string, attached?: string]

function splitAtEquals(word: string): Part {
  const at = word.indexOf('=')
  return at < 0 ? [word] : [word.slice(0, at), word.slice(at + 1)]
}

/** The flags in one word: a long one, or short ones of which the last may have its value attached. */
function partsOf(word: string, table: FlagTable): Part[] {
  if (word.startsWith('--')) {
    const [start, attached] = splitAtEquals(word)
    const [spelling = start, ...others] = expansionsOf(start, table)
    if (others.length) throw new UsageError(`${start} could be any of ${[spelling, ...others].join(', ')}.`)
    return [[spelling, attached]]
  }
  const parts: Part[] = []
  for (let at = 1; at < word.length; at++) {
    const [spelling, after] = [`-${word.charAt(at)}`, word.slice(at + 1)]
    // argparse prints the help for `-Chelm`, and so a mistake would pass for a run.
    if (spelling === '-h' && after) {
      if (word === '-help') return [['-h']]
      throw new UsageError('-h asks for the help, and takes no value.')
    }
    if (after.startsWith('=')) return [...parts, [spelling, after.slice(1)]]
    if (after && table.get(spelling)?.flag.requiresArg) return [...parts, [spelling, after]]
    parts.push([spelling])
  }
  return parts
}

/** The spellings that `start` may stand for. */
function expansionsOf(start: string, table: FlagTable): string[] {
  if (table.has(start)) return [start]
  const fitting = [...table].filter(([spelling]) => spelling.startsWith(start))
  const ansibles = fitting.filter(([, { flag }]) => !flag.isOwn)
  return (ansibles.length ? ansibles : fitting).map(([spelling]) => spelling)
}

/** No message holds a value, which may be a password. */
function take(
  spelling: string,
  attached: string | undefined,
  rest: string[],
  table: FlagTable,
): CommandLine['flags'][0] {
  const { name, flag } = table.get(spelling) ?? {}
  if (!name || !flag) {
    const advice = spelling.startsWith('--') ? suggest(spelling, table.keys()) : ''
    throw new UsageError(`Unknown argument: ${spelling}.${advice}`)
  }
  if (!flag.requiresArg) {
    // An optional value must be attached, or it could not be told from an operand.
    if (flag.type === 'string') return [name, attached ?? '']
    if (attached !== undefined) throw new UsageError(`${spelling} takes no value.`)
    return [name]
  }
  const value = attached ?? (rest[0] === undefined || isFlag(rest[0], table) ? undefined : rest.shift())
  if (value === undefined)
    throw new UsageError(`${spelling} needs a value. If that starts with a dash, write --${name}=VALUE.`)
  if (flag.isInteger && !/^\s*[-+]?\d+(_\d+)*\s*$/.test(value))
    throw new UsageError(`${spelling} takes a whole number.`)
  return [name, value]
}

export const YARGS_CONFIGURATION = { 'greedy-arrays': false, 'dot-notation': false, 'parse-positional-numbers': false }

/** The words for yargs. `unmark` must then be its first middleware. */
export const forYargs = ({ commands, flags, operands }: CommandLine, hasCommands: boolean): string[] => [
  ...commands,
  // Where a command is expected, yargs suggests the nearest.
  ...operands.map(operand => (hasCommands && /^[a-z]+$/.test(operand) ? operand : LITERAL + operand)),
  ...flags.map(([name, value]) => (value === undefined ? `--${name}` : `--${name}=${LITERAL}${value}`)),
]

export function unmark(parsed: Record<string, unknown>): void {
  const plain = (value: unknown): unknown =>
    Array.isArray(value) ? value.map(plain) : typeof value === 'string' ? value.replace(LITERAL, '') : value
  for (const key of Object.keys(parsed)) parsed[key] = plain(parsed[key])
}
