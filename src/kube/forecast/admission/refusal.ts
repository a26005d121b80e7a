import { ApiError } from '../../object/errors.js'
import type { Target } from '../../object/resource.js'

/** A refusal in the server's form, so that whatever handles the server's handles ours. */
export function invalid({ resource, name }: Target, faults: string[], method: string): ApiError {
  const listed = faults.length > 1 ? `[${faults.join(', ')}]` : faults.join()
  const kind = [resource.kind, resource.group].filter(Boolean).join('.')
  return new ApiError(422, { reason: 'Invalid', message: `${kind} "${name}" is invalid: ${listed}` }, undefined, method)
}

export function forbidden({ resource, name }: Target, reason: string, method: string): ApiError {
  const message = `${resource.plural} "${name}" is forbidden: ${reason}`
  return new ApiError(403, { reason: 'Forbidden', message }, undefined, method)
}
