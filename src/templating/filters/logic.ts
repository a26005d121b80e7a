import { InputError } from '../../values/input-error.js'
import { toText } from '../../values/text.js'
import { Undefined, typeName, type Value } from '../../values/value.js'
import { builtin, shallow, takingUndefined, withEngine, type Library } from '../callable.js'
import { truthy } from '../convert.js'
import type { Callable } from '../engine.js'
import { LEGACY_HINT } from '../errors.js'
import { Range } from '../globals.js'
import { equal } from '../python/compare.js'

/** Whether a value is missing. One that is there but broken raises its error instead. */
export function isMissing(value: Value): value is Undefined {
  if (value instanceof Undefined && value.error) value.raise()
  return value instanceof Undefined
}

const takingAnything = (callable: Callable): Callable => shallow(takingUndefined(callable))

const withDefault = takingAnything(
  withEngine('value, default_value=, boolean=', (engine, value, fallback = '', alsoIfFalse = false) => {
    if (typeof alsoIfFalse !== 'boolean' && !engine.host.legacy)
      throw new InputError(`its second argument must be true or false, not ${typeName(alsoIfFalse)}.${LEGACY_HINT}`)
    return isMissing(value) || (truthy(alsoIfFalse) && !truthy(value)) ? fallback : value
  }),
)

export const LOGIC_FILTERS: Library = {
  default: withDefault,
  d: withDefault,
  bool: withEngine('value', (engine, value) => {
    if (value === null && engine.host.legacy) return null
    return typeof value === 'string' ? ['yes', 'on', 'true', '1'].includes(value.toLowerCase()) : equal(value, 1)
  }),
  ternary: takingAnything(
    builtin('value, true_val, false_val, none_val=', (value, yes, no, none = null) =>
      value === null && none !== null ? none : truthy(value) ? yes : no,
    ),
  ),
  mandatory: takingAnything(
    builtin('value, msg=', (value, message = null) => {
      if (!isMissing(value)) return value
      throw new InputError(message === null ? `Mandatory variable not defined: ${value.message}` : toText(message))
    }),
  ),
  type_debug: takingAnything(
    withEngine('value', (engine, value) => {
      if (isMissing(value) && engine.host.legacy) return 'AnsibleUndefined'
      return value instanceof Range ? 'range' : typeName(value)
    }),
  ),
}
