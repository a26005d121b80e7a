import { printParseErrorCode, visit } from 'jsonc-parser'
import { InputError } from './input-error.js'
import { LIMITS } from './limits.js'
import { Float, integer, wholeNumber, type Dict, type Value } from './value.js'

/** Reads JSON as Python does: keys keep their order, 1.0 stays a float, and integers keep every digit. */
export function readJsonValue(text: string, file: string): Value {
  const top: Value[] = []
  const open: (Value[] | Dict)[] = [top]
  let [key, count] = ['', 0]

  const add = (value: Value, offset: number): void => {
    if (++count > LIMITS.items)
      throw new InputError(`The JSON holds more than ${LIMITS.items} values. Split it up.`, { file, text, offset })
    const parent = open.at(-1)
    if (Array.isArray(parent)) parent.push(value)
    else parent?.set(key, value)
  }
  const begin = (container: Value[] | Dict, offset: number): void => {
    if (open.length > LIMITS.nesting) {
      throw new InputError(`The JSON nests more than ${LIMITS.nesting} deep.`, { file, text, offset })
    }
    add(container, offset)
    open.push(container)
  }

  visit(
    text,
    {
      onObjectBegin: offset => begin(new Map(), offset),
      onArrayBegin: offset => begin([], offset),
      onObjectEnd: () => open.pop(),
      onArrayEnd: () => open.pop(),
      onObjectProperty: name => void (key = name),
      onLiteralValue: (value: Value, offset, length) =>
        add(typeof value === 'number' ? readNumber(text.slice(offset, offset + length)) : value, offset),
      onError: (code, offset) => {
        const reason = printParseErrorCode(code).replace(/(?<!^)[A-Z]/g, ' $&')
        throw new InputError(`Invalid JSON: ${reason.toLowerCase()}.`, { file, text, offset })
      },
    },
    { disallowComments: true },
  )
  return top[0] ?? null
}

const readNumber = (digits: string): Value =>
  /[.e]/i.test(digits) ? new Float(Number(digits)) : integer(wholeNumber(digits))
