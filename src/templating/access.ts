import { DateTime } from '../values/datetime.js'
import { InputError } from '../values/input-error.js'
import { isNarrow } from '../values/pieces.js'
import { suggest } from '../values/suggest.js'
import { repr } from '../values/text.js'
import { Opaque, Tuple, Undefined, isDict, toKey, tuple, typeName, type Value } from '../values/value.js'
import { builtin } from './callable.js'
import { asDict, asInteger, iterate, wrongType } from './convert.js'
import type { Callable } from './engine.js'
import { methodOf } from './methods/index.js'
import { braceFormat } from './python/brace-format.js'

/** One of `groupby`'s pairs, whose halves also have names. */
export class Group extends Tuple {}

/** `object.name`: a method comes before a key, as in Jinja. */
export function getAttribute(object: Value, name: string): Value {
  if (object instanceof Undefined) return object
  const own = ownAttribute(object, name)
  const found = own === undefined ? itemOf(object, name) : own
  return found === undefined ? missing(object, name) : found
}

/** `object[key]`: a key comes before a method. */
export function getItem(object: Value, key: Value): Value {
  if (object instanceof Undefined) return object
  const item = itemOf(object, key)
  const found = item === undefined && typeof key === 'string' ? ownAttribute(object, key) : item
  return found === undefined ? missing(object, key) : found
}

/** Only what the tables list: a template can reach nothing of JavaScript's own. */
export function ownAttribute(object: Value, name: string): Value | undefined {
  if (object instanceof Group && (name === 'grouper' || name === 'list')) return object[name === 'list' ? 1 : 0]
  if (typeof object === 'string' && (name === 'format' || name === 'format_map')) return formatter(object, name)
  const attribute = object instanceof Opaque ? object.attribute(name) : undefined
  return attribute === undefined ? methodOf(object, name) : attribute
}

/** Kept apart from the other methods, since its fields read attributes and items in turn. */
function formatter(template: string, name: 'format' | 'format_map'): Callable {
  const format = async (args: Value, kwargs: Value): Promise<string> => {
    const { strftime } = await import('./python/strftime.js')
    return braceFormat(template, {
      args: iterate(args),
      kwargs: asDict(kwargs),
      member: (object, key, isAttribute) => {
        const found = isAttribute ? ownAttribute(object, String(key)) : itemOf(object, key)
        return found === undefined ? missing(object, key) : found
      },
      custom: (value, spec) => (value instanceof DateTime ? strftime(value, spec) : undefined),
    })
  }
  return name === 'format' ? builtin('*args, **kwargs', format) : builtin('mapping', mapping => format([], mapping))
}

function itemOf(object: Value, key: Value): Value | undefined {
  if (key instanceof Undefined) key.raise()
  if (isDict(object)) return Array.isArray(key) || isDict(key) ? undefined : object.get(toKey(key))
  const isSequence = Array.isArray(object) || typeof object === 'string'
  return isSequence && (typeof key === 'number' || typeof key === 'boolean')
    ? iterate(object).at(Number(key))
    : undefined
}

function missing(object: Value, key: Value): Undefined {
  return new Undefined(() => {
    const advice = isDict(object) && typeof key === 'string' ? suggest(key, Array.from(object.keys(), String)) : ''
    const what = typeof key === 'string' ? 'attribute' : 'element'
    return `object of type '${typeName(object)}' has no ${what} ${repr(key)}${advice && `.${advice}`}`
  })
}

/** The keys of a dotted path such as `metadata.name` or `ports.0`, as the `attribute` argument of a filter gives it. */
export const keysOf = (path: Value): Value[] =>
  typeof path === 'string' ? path.split('.').map(key => (/^\d+$/.test(key) ? Number(key) : key)) : [path]

export const getPath = (object: Value, path: Value): Value => keysOf(path).reduce(getItem, object)

export function slice(object: Value, [from = null, to = null, by = null]: Value[]): Value {
  if (object instanceof Undefined) return object
  if (!Array.isArray(object) && typeof object !== 'string') wrongType(object, 'a list or text to slice')
  const step = by === null ? 1 : asInteger(by)
  const items = typeof object === 'string' && step === 1 && isNarrow(object) ? object : iterate(object)
  if (step === 0) throw new InputError('The step of a slice cannot be zero.')

  const [lowest, highest] = step > 0 ? [0, items.length] : [-1, items.length - 1]
  const bound = (given: Value, fallback: number): number => {
    if (given === null) return fallback
    const index = asInteger(given)
    return Math.max(lowest, Math.min(highest, index < 0 ? index + items.length : index))
  }
  const [start, stop] = step > 0 ? [bound(from, lowest), bound(to, highest)] : [bound(from, highest), bound(to, lowest)]
  if (typeof items === 'string') return items.slice(start, stop)
  const picked = Array.from(
    { length: Math.max(0, Math.ceil((stop - start) / step)) },
    (_, n) => items[start + n * step] ?? null,
  )
  return typeof object === 'string' ? (picked as string[]).join('') : object instanceof Tuple ? tuple(picked) : picked
}
