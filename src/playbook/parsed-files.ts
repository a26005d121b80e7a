import type { Value } from '../values/value.js'
import { statOf } from './paths.js'

/** YAML that has been parsed, with the texts that were written in it. */
export class ParsedFiles {
  readonly values = new Map<string, { text: string; value: Value }>()
  readonly authored = new Set<string>()
  readonly unsafe = new Set<string>()
  private readonly since = Date.now()

  /** Whether a file is the same for every run: no task has written it, and it has no vault. */
  mayHold(file: string, text: string): boolean {
    return !text.includes('ANSIBLE_VAULT') && (statOf(file)?.ctimeMs ?? Infinity) < this.since
  }
}
