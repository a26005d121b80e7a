import { InputError } from '../../values/input-error.js'
import { toText } from '../../values/text.js'
import { Undefined, typeName, type Value } from '../../values/value.js'
import { builtin, takingUndefined, type Library } from '../callable.js'
import { truthy } from '../convert.js'

/** Whether a value is missing. One that is there but broken raises its error instead. */
export function isMissing(value: Value): value is Undefined {
  if (value instanceof Undefined && value.error) value.raise()
  return value instanceof Undefined
}

const withDefault = takingUndefined(
  builtin('value, default_value=, boolean=', (value, fallback = '', alsoIfFalse = false) =>
    isMissing(value) || (truthy(alsoIfFalse) && !truthy(value)) ? fallback : value,
  ),
)

export const LOGIC_FILTERS: Library = {
  default: withDefault,
  d: withDefault,
  bool: builtin('value', value => ['yes', 'on', 'true', '1', '1.0'].includes(toText(value).toLowerCase())),
  ternary: takingUndefined(
    builtin('value, true_val, false_val, none_val=', (value, yes, no, none = null) =>
      value === null && none !== null ? none : truthy(value) ? yes : no,
    ),
  ),
  mandatory: takingUndefined(
    builtin('value, msg=', (value, message = null) => {
      if (!isMissing(value)) return value
      throw new InputError(message === null ? `Mandatory variable not defined: ${value.message}` : toText(message))
    }),
  ),
  type_debug: takingUndefined(builtin('value', typeName)),
}
