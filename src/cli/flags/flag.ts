import type { Options } from 'yargs'
import { EXIT, FatalError } from '../../playbook/errors.js'

export interface Flag extends Options {
  /** trueup's own. It gives way to Ansible's flags where an abbreviation fits both. */
  isOwn?: boolean
  /** Its value is a whole number. */
  isInteger?: boolean
}

export type Flags = Record<string, Flag>

/** What may follow a command's name. */
export interface Grammar {
  flags: Flags
  commands?: Record<string, Grammar>
  /** Its flags are read as Go's pflag reads them, and not as argparse does. */
  isGo?: boolean
}

/** The flags, by each of their spellings. */
export type FlagTable = Map<string, { name: string; flag: Flag }>

export interface Words {
  /** Each by its full name. */
  flags: [name: string, value?: string][]
  operands: string[]
}

const last = (given: string | string[]): string => [given].flat().at(-1) ?? ''

export const toggle = { type: 'boolean' } as const
export const text = { type: 'string', requiresArg: true, coerce: last } as const
export const texts = { type: 'string', array: true, requiresArg: true } as const
export const integer = {
  ...text,
  isInteger: true,
  coerce: (given: string | string[]): number => Number(last(given).replaceAll('_', '')),
} as const

/** Each way to write a flag. One that is on by default is also written as its opposite. */
export const spellingsOf = (name: string, flag: Flag): string[] =>
  [flag.default === true ? `no-${name}` : [], name, flag.alias ?? []]
    .flat()
    .map(each => (each.length === 1 ? `-${each}` : `--${each}`))

/** A command line that cannot be parsed. */
export class UsageError extends FatalError {
  constructor(message: string) {
    super(message, undefined, EXIT.usage)
  }
}

/** Flags that parse, but ask for nothing or for what cannot be. */
export const optionsError = (message: string): FatalError => new FatalError(message, undefined, EXIT.options)
