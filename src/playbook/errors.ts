import { InputError, formatLocation, type Location } from '../values/input-error.js'
import { LimitError } from '../values/limits.js'

/** ansible-playbook's exit statuses, and `changed` for `--detailed-exitcode`. */
export const EXIT = {
  ok: 0,
  error: 1,
  failed: 2,
  usage: 2,
  unreadable: 4,
  unreachable: 4,
  options: 5,
  changed: 10,
  interrupted: 99,
} as const

/** An error that ends the whole run, and not just one host's part in it. */
export class FatalError extends InputError {
  /** Other errors that were found at the same time. */
  others: FatalError[] = []

  constructor(
    message: string,
    location?: Location,
    readonly status: number = EXIT.unreadable,
  ) {
    super(message, location)
  }
}

/** Ansible exits with 1 for what is missing or unusable, and with 4 for what it cannot parse. */
export const runError = (message: string, location?: Location): FatalError =>
  new FatalError(message, location, EXIT.error)

function asFatal(error: unknown, status: number, location?: Location): FatalError {
  if (error instanceof FatalError) return Object.assign(error, { location: error.location ?? location })
  if (error instanceof InputError) return new FatalError(error.message, error.location ?? location, status)
  throw error
}

/** Runs `action`, and turns an InputError from it into a FatalError with `status`. */
export function fatally<T>(status: number, action: () => T, location?: Location): T {
  try {
    return action()
  } catch (error) {
    throw asFatal(error, status, location)
  }
}

/** Collects errors, so that they are all reported at once. */
export class Problems {
  private readonly found = new Map<string, FatalError>()

  add(error: unknown, location?: Location): void {
    const fault = asFatal(error, EXIT.unreadable, location)
    this.found.set(`${fault.location && formatLocation(fault.location)} ${fault.message}`, fault)
  }

  /** Runs `action`. If it fails, records the error and gives undefined. */
  async collect<T>(action: () => T | Promise<T>, location?: Location): Promise<T | undefined> {
    try {
      return await action()
    } catch (error) {
      // Every remaining step would hit the same limit.
      if (error instanceof LimitError) throw Object.assign(error, { location: error.location ?? location })
      this.add(error, location)
      return undefined
    }
  }

  raise(): void {
    const [first, ...others] = this.found.values()
    if (first) throw Object.assign(first, { others })
  }
}
