import { InputError } from '../values/input-error.js'
import type { JsonObject } from '../values/json.js'

const MARK = Symbol.for('trueup.ModuleFailure')

/** A failure whose result has more keys than `msg`. */
export class ModuleFailure extends InputError {
  constructor(
    message: string,
    readonly details: JsonObject,
  ) {
    super(message)
    Object.defineProperty(this, MARK, { value: true })
  }
}

/** A feature that only Ansible's module of this name has. A play then runs that one, so throw it before any change. */
export class UnsupportedError extends InputError {}

/** Not by `instanceof`: the command's bundle has one copy of the class, and a user's module imports another. */
export const detailsOf = (error: unknown): JsonObject =>
  error instanceof Error && MARK in error ? (error as unknown as ModuleFailure).details : {}
