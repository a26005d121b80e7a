import { InputError } from '../../values/input-error.js'
import { objectsAt, textAt, type JsonObject } from '../../values/json.js'

abstract class RequestError extends InputError {
  /** Something hung until its time was up. Trying again would cost as long again. */
  timedOut = false
}

/** The API server answered, and refused. */
export class ApiError extends RequestError {
  readonly reason: string
  readonly causes: JsonObject[]

  constructor(
    readonly status: number,
    readonly body: JsonObject,
    readonly retryAfterSeconds?: number,
    /** The HTTP method of the request. */
    readonly method?: string,
  ) {
    super(textAt(body, 'message') ?? `The API server answered with status ${status}.`)
    this.reason = textAt(body, 'reason') ?? ''
    this.causes = objectsAt(body, 'details', 'causes')
  }
}

/** No answer came from the API server, so a write may or may not have landed. */
export class ConnectionError extends RequestError {
  constructor(
    message: string,
    /** Whether trying again can help: only where the server has answered before. */
    readonly transient = false,
  ) {
    super(message)
  }
}

export const hasStatus = (error: unknown, ...statuses: number[]): error is ApiError =>
  error instanceof ApiError && statuses.includes(error.status)

export const isAlreadyExists = (error: unknown): boolean => hasStatus(error, 409) && error.reason === 'AlreadyExists'

/** A spent disruption budget refuses an eviction with a 429. It names a pause only while it is still being counted. */
const isOverBudget = (error: unknown): error is ApiError =>
  hasStatus(error, 429) && !error.retryAfterSeconds && error.causes.some(cause => cause.reason === 'DisruptionBudget')

/** What the server reports as a 500, though the fault is the request's: a malformed patch, or overlapping budgets. */
const PERMANENT = /^failed to create typed|declared merge key|more than one PodDisruptionBudget/

/** Whether a write that failed so may have landed all the same. A 429 says that it did not. */
export const isUnconfirmed = (error: unknown): error is InputError => isTransient(error) && !hasStatus(error, 429)

/** Whether a retry may succeed. */
export function isTransient(error: unknown): boolean {
  if (error instanceof ConnectionError) return error.transient
  return hasStatus(error, 429, 500, 502, 503, 504) && !PERMANENT.test(error.message) && !isOverBudget(error)
}

/** The shortest time-out on the way is the 10 s that kubectl gives a TLS handshake. */
const HUNG_MS = 9000
const HUNG_WEBHOOK = /(failed calling webhook|conversion webhook).*(deadline exceeded|timeout(?!=))/is

export const hasTimedOut = (error: unknown): boolean => error instanceof RequestError && error.timedOut

/** Marks an error as a time-out if the request hung, as opposed to failing at once. */
export function markIfTimedOut(error: unknown, elapsedMs: number): error is Error {
  if (!(error instanceof ConnectionError) && !hasStatus(error, 500, 502, 503, 504)) return false
  return (error.timedOut ||= elapsedMs >= HUNG_MS || HUNG_WEBHOOK.test(error.message))
}

/** For a `catch`: gives undefined for these statuses, and throws any other error. */
export const ignoreStatus =
  (...statuses: number[]) =>
  (error: unknown): undefined => {
    if (!hasStatus(error, ...statuses)) throw error
  }

export const unlessForbidden = ignoreStatus(403)
