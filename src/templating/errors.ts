import { InputError } from '../values/input-error.js'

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
