import { MASK, type Secrets } from '../../module/secrets.js'
import { isDict, type Value } from '../../values/value.js'
import type { Listener } from '../events.js'

/** A copy that is fit to print: without marked secrets, and without the values of any Kubernetes Secret in it. */
export function concealed(value: Value, secrets: Secrets, inSecret = false): Value {
  if (typeof value === 'string') return secrets.mask(value)
  if (Array.isArray(value)) return value.map(item => concealed(item, secrets))
  if (!isDict(value)) return value

  const isSecret = value.get('kind') === 'Secret'
  return new Map(
    Array.from(value, ([key, item]) => {
      if (isSecret && (key === 'data' || key === 'stringData') && isDict(item))
        return [key, new Map(Array.from(item.keys(), name => [name, MASK]))]
      // These annotations hold the values again.
      if (inSecret && /(last-applied-configuration|token-secret\.value)$/.test(String(key))) return [key, MASK]
      return [typeof key === 'string' ? secrets.maskKey(key) : key, concealed(item, secrets, isSecret || inSecret)]
    }),
  )
}

/** Warnings come from many places, and may quote a variable. */
export function concealing(emit: Listener, secrets: Secrets): Listener {
  return event => emit(event.event === 'warning' ? { ...event, message: secrets.mask(event.message) } : event)
}
