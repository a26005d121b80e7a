import { InputError } from '../values/input-error.js'
import { Float, isInteger, type Value } from '../values/value.js'
import type { Scalar } from './build.js'

/** The value of a scalar with one of YAML's own tags, such as `!!str`; undefined for any other tag. */
export function standardTagged({ text, tag, location }: Scalar, resolve: (text: string) => Value): Value | undefined {
  if (tag === '!!str' || tag === '!') return text
  if (tag === '!!binary') return Buffer.from(text, 'base64').toString()
  if (tag === '!!null') return null
  if (!['!!int', '!!float', '!!bool', '!!timestamp'].includes(tag)) return undefined

  const value = resolve(text)
  if (tag === '!!float' && isInteger(value)) return new Float(Number(value))
  if (typeof value === 'string' && tag !== '!!timestamp')
    throw new InputError(`This value is not a valid ${tag}.`, location)
  return value
}
