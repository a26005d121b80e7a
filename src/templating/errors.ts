import { InputError } from '../values/input-error.js'
import { LimitError } from '../values/limits.js'
import { Undefined, type Value } from '../values/value.js'

/** A template cannot be parsed. The offset is into the template's own text. */
export class TemplateSyntaxError extends InputError {
  constructor(
    message: string,
    readonly offset: number,
  ) {
    super(`Syntax error in template: ${message}`)
  }
}

export const LEGACY_HINT = ' ansible-core 2.17 allowed this, and so does --legacy-templating.'

/** A `!vault` value that none of the run's passwords opens. */
export class SealedError extends InputError {
  constructor(
    cause: InputError,
    readonly ciphertext: string,
  ) {
    super(cause.message, cause.location)
  }
}

/** The vault that stands behind a value which could not be decrypted. */
export const ciphertextOf = (value: Value): string | undefined =>
  value instanceof Undefined && value.error instanceof SealedError ? value.error.ciphertext : undefined

/** A broken value fails only if it is used, as in Ansible. */
export function putOff(error: unknown): Undefined {
  if (error instanceof LimitError || !(error instanceof InputError)) throw error
  return new Undefined(error.message, error)
}
