import { InputError } from '../values/input-error.js'
import type { JsonObject } from '../values/json.js'

/** A failure whose result has more keys than `msg`. */
export class ModuleFailure extends InputError {
  constructor(
    message: string,
    readonly details: JsonObject,
  ) {
    super(message)
  }
}
