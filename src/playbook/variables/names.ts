import { InputError, type Location } from '../../values/input-error.js'

export function checkVariableName(name: string, location?: Location): string {
  if (/^[A-Za-z_]\w*$/.test(name) && !/^(true|false|none|True|False|None|not)$/.test(name)) return name
  throw new InputError(
    `'${name}' cannot name a variable. Use letters, digits and _, and start with a letter or _.`,
    location,
  )
}
