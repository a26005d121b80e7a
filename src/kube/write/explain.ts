import { STATUS_CODES } from 'node:http'
import { InputError, messageOf } from '../../values/input-error.js'
import type { JsonObject } from '../../values/json.js'
import { ApiError } from '../object/errors.js'
import { describe, type Target } from '../object/resource.js'
import { PRECIOUS } from './recreate.js'

/** Why a write failed, with the next step where one is known. Not every module has a `recreate` to suggest. */
export function explainFailure(target: Target, error: unknown, canRecreate = true): string {
  if (!(error instanceof ApiError) || error.status === 401) return messageOf(error)
  return `${describe(target)}: ${briefMessage(error)}${adviceFor(target, error, canRecreate)}`
}

/** Names the object in whatever the server refuses. */
export async function explaining<T>(target: Target, action: Promise<T>): Promise<T> {
  try {
    return await action
  } catch (error) {
    throw error instanceof ApiError ? new InputError(explainFailure(target, error)) : error
  }
}

/** The server quotes the whole refused value, which can run to pages and hold credentials. */
export const briefMessage = ({ message }: ApiError): string =>
  message
    .replace(/(Invalid value: )"(?:map\[|\{)[^"\\]*(?:\\.[^"\\]*)*"/gs, '$1(…)')
    .replace(/(Invalid value: )(?:[\w.]*[{[].{80,}?[}\]])(?=: [\w`])/gs, '$1(…)')
    // At a space: half a secret would not be recognised.
    .replace(/^(?=.{2001})(.{0,2000})\s.*/s, '$1')
    .trimEnd()

/** Playbooks look for these words of kubernetes.core's in `msg`. */
const ATTEMPTS: Record<string, string> = {
  GET: 'retrieve requested',
  POST: 'create',
  PATCH: 'patch',
  PUT: 'replace',
  DELETE: 'delete',
}

/** A failure under kubernetes.core's keys. */
export function failureReport(target: Target | undefined, error: unknown, isApply = false): JsonObject {
  const msg = target ? explainFailure(target, error) : messageOf(error)
  if (!(error instanceof ApiError)) return { msg }
  const { status, method = '' } = error
  const attempt = isApply && (method === 'POST' || method === 'PATCH') ? 'apply' : ATTEMPTS[method]
  return { msg: target && attempt ? `Failed to ${attempt} object: ${msg}` : msg, status, reason: STATUS_CODES[status] }
}

function adviceFor(
  { resource: { kind } }: Target,
  { status, message, causes }: ApiError,
  canRecreate: boolean,
): string {
  if (causes.some(cause => cause.reason === 'FieldManagerConflict'))
    return '. Leave those fields out, or take them over with force_conflicts.'
  if (status === 404 && message.startsWith('namespaces')) return '. Create the namespace first.'
  if (/cannot unmarshal string into .* of type (u?int|float|bool)/.test(message))
    return '. Write the value with no quotes, or in an OpenShift template as ${{NAME}}.'
  if (/cannot unmarshal (number|bool) into .* of type string/.test(message))
    return '. Put the value in quotes, or in an OpenShift template write ${NAME}.'
  const isImmutable = /immutable|cannot change|may not change|updates to .* are forbidden|may not change fields/.test(
    message,
  )
  if (status !== 422 || !isImmutable) return ''
  if (!canRecreate) return '.'
  const loss = PRECIOUS.includes(kind) ? ', which loses what it holds' : ''
  return `. Undo that edit, or allow deleting and creating it with 'recreate: [${kind}]'${loss}.`
}
