import { toText } from '../../values/text.js'
import { builtin, type Library } from '../callable.js'

export const ENCODING_FILTERS: Library = {
  b64encode: builtin('string', value => Buffer.from(toText(value)).toString('base64')),
  b64decode: builtin('string', value => Buffer.from(toText(value), 'base64').toString()),
}
