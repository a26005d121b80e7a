import { InputError, type Location } from '../values/input-error.js'

/** ansible-playbook's exit statuses. */
export const EXIT = { ok: 0, error: 1, failed: 2, usage: 2, unreadable: 4, interrupted: 99 } as const

/** A fault that ends the whole run, and not one host's part in it. */
export class FatalError extends InputError {
  constructor(
    message: string,
    location?: Location,
    readonly status: number = EXIT.unreadable,
  ) {
    super(message, location)
  }
}

/** Runs `action`, and makes any fault in the user's input end the run with `status`. */
export function fatally<T>(status: number, action: () => T, location?: Location): T {
  try {
    return action()
  } catch (error) {
    if (error instanceof FatalError || !(error instanceof InputError)) throw error
    throw new FatalError(error.message, error.location ?? location, status)
  }
}
