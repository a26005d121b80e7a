import { messageOf } from '../values/input-error.js'
import { ApiError } from './errors.js'
import { describe, type Target } from './resource.js'

/** Why a write failed, naming the object, with the next step where one is known. */
export function explainFailure(target: Target, error: unknown): string {
  if (!(error instanceof ApiError) || error.status === 401) return messageOf(error)
  // The server quotes the whole refused value, which can run to pages and hold credentials.
  const message = error.message.replace(/(Invalid value: )(?:[\w.]*[{[].{80,}?[}\]])(?=: [\w`])/gs, '$1(…)')
  return `${describe(target)}: ${message.slice(0, 2000)}${adviceFor(error)}`
}

function adviceFor({ status, message }: ApiError): string {
  if (status === 404 && message.startsWith('namespaces')) return '. Create the namespace first.'
  const isFixed = /immutable|cannot change|may not change|updates to .* are forbidden|may not change fields/.test(
    message,
  )
  return status === 422 && isFixed ? ". Undo that edit, or allow deleting and creating it with 'recreate'." : ''
}
