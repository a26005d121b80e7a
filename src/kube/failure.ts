import { messageOf } from '../values/input-error.js'
import { ApiError } from './errors.js'
import { PRECIOUS } from './recreate.js'
import { describe, type Target } from './resource.js'

/** Why a write failed, naming the object, with the next step where one is known. */
export function explainFailure(target: Target, error: unknown): string {
  if (!(error instanceof ApiError) || error.status === 401) return messageOf(error)
  // The server quotes the whole refused value, which can run to pages and hold credentials.
  const message = error.message.replace(/(Invalid value: )(?:[\w.]*[{[].{80,}?[}\]])(?=: [\w`])/gs, '$1(…)')
  return `${describe(target)}: ${message.slice(0, 2000).trimEnd()}${adviceFor(target, error)}`
}

function adviceFor({ resource: { kind } }: Target, { status, message }: ApiError): string {
  if (status === 404 && message.startsWith('namespaces')) return '. Create the namespace first.'
  if (/cannot unmarshal string into .* of type (u?int|float|bool)/.test(message))
    return '. Write the value with no quotes, or in an OpenShift template as ${{NAME}}.'
  if (/cannot unmarshal (number|bool) into .* of type string/.test(message))
    return '. Put the value in quotes, or in an OpenShift template write ${NAME}.'
  const isFixed = /immutable|cannot change|may not change|updates to .* are forbidden|may not change fields/.test(
    message,
  )
  if (status !== 422 || !isFixed) return ''
  const loss = PRECIOUS.includes(kind) ? ', which loses what it holds' : ''
  return `. Undo that edit, or allow deleting and creating it with 'recreate: [${kind}]'${loss}.`
}
