import { InputError } from '../values/input-error.js'
import { dig, numberAt, objectsAt, textAt, type Json, type JsonObject } from '../values/json.js'

const TRANSIENT_STATUSES = [408, 429, 500, 502, 503, 504]
const TRANSIENT_REASONS = ['rateLimitExceeded', 'userRateLimitExceeded', 'resourceNotReady']

/** What Google refused, in an answer or inside an Operation. Status 0 means that no answer came. */
export class GoogleError extends InputError {
  constructor(
    message: string,
    readonly status: number,
    /** Whether the same request may well succeed in a moment. */
    readonly isTransient = false,
    readonly retryAfterSeconds = 0,
  ) {
    super(message)
  }
}

export const hasStatus = (error: unknown, ...statuses: number[]): boolean =>
  error instanceof GoogleError && statuses.includes(error.status)

/** For a `catch`: gives undefined for these statuses, and throws any other error. */
export const ignoreStatus =
  (...statuses: number[]) =>
  (error: unknown): undefined => {
    if (!hasStatus(error, ...statuses)) throw error
  }

/** Reads both Compute's form of an error and OAuth's. */
export function answerError(status: number, body: Json, retryAfterSeconds: number): GoogleError {
  const reason = textAt(body, 'error', 'errors', 0, 'reason') ?? textAt(body, 'error')
  const words = textAt(body, 'error', 'message') ?? textAt(body, 'error_description') ?? 'The request was refused'
  const isTransient = TRANSIENT_STATUSES.includes(status) || TRANSIENT_REASONS.includes(reason ?? '')
  const code = [status, reason].filter(Boolean).join(' ')
  return new GoogleError(`${words.replace(/\.$/, '')} (HTTP ${code}).`, status, isTransient, retryAfterSeconds)
}

/** An Operation that is DONE may still have failed. */
export function operationError(operation: JsonObject): GoogleError | undefined {
  const status = numberAt(operation, 'httpErrorStatusCode')
  if (!dig(operation, 'error') && (status ?? 0) < 400) return undefined
  const causes = objectsAt(operation, 'error', 'errors').map(
    cause => `${textAt(cause, 'message')?.replace(/\.$/, '')} (${textAt(cause, 'code')}).`,
  )
  const words =
    causes.join(' ') || `The operation failed: ${textAt(operation, 'httpErrorMessage') ?? 'no reason given'}.`
  return new GoogleError(words, status ?? 400)
}
