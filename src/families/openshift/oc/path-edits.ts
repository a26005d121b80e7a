import { isDeepStrictEqual } from 'node:util'
import { InputError } from '../../../values/input-error.js'
import { withValue, type Path } from '../../../values/json-edit.js'
import { dig, isObject, type Json, type JsonObject } from '../../../values/json.js'

/** One edit of oc_edit. */
export interface PathEdit {
  /** Such as `a.b[0].c`. */
  key: string
  value: Json
  action?: 'put' | 'append' | 'update'
  /** For an update of a list: the item to replace, by its position or by its value. */
  index?: number
  current?: Json
}

/** The object after the edits. Making them a second time alters nothing. */
export function withEdits(object: JsonObject, edits: PathEdit[], separator: string): JsonObject {
  return edits.reduce((edited, edit) => {
    const path = resolve(edited, edit.key, separator)
    const value = outcomeOf(dig(edited, ...path), edit)
    if (path.length) return withValue(edited, path, value)
    if (!isObject(value)) throw new InputError('An edit with an empty key needs a mapping as its value.')
    return value
  }, object)
}

/** Mappings on the way may be missing. Items of lists may not. */
function resolve(object: JsonObject, key: string, separator: string): Path {
  const parts = separator ? key.split(separator) : [key]
  const steps = parts.flatMap(part => part.split(/(\[-?\d+\])/)).filter(Boolean)
  const path: Path = []
  for (const step of steps) {
    const here = dig(object, ...path) ?? undefined
    const refusal = (problem: string): InputError =>
      new InputError(`Cannot edit '${key}': ${path.join(separator) || 'the object'} ${problem}.`)
    if (!/^\[-?\d+\]$/.test(step)) {
      if (Array.isArray(here)) throw refusal('is a list. Name an item, as in [0]')
      if (here !== undefined && !isObject(here)) throw refusal('is not a mapping')
      path.push(step)
      continue
    }
    const position = Array.isArray(here) ? positionIn(here, Number(step.slice(1, -1))) : undefined
    if (position === undefined) throw refusal(`has no item ${step}`)
    path.push(position)
  }
  return path
}

const positionIn = (list: Json[], index: number): number | undefined =>
  list.at(index) === undefined ? undefined : (index + list.length) % list.length

function outcomeOf(present: Json | undefined, { key, value, action = 'put', index, current }: PathEdit): Json {
  if (action === 'put') return value
  if (action === 'update' && isObject(value) && isObject(present)) return { ...present, ...value }
  // The server drops an empty mapping, so those of metadata can be missing.
  if (action === 'update' && isObject(value) && present == null && /(labels|annotations|data|selector)$/i.test(key))
    return value
  const list = present ?? []
  if (!Array.isArray(list)) {
    const need = action === 'update' ? 'a list, or a mapping and a value that is one too' : 'a list'
    throw new InputError(`Cannot ${action} '${key}': that needs ${need}. Use action: put.`)
  }

  if (action === 'update' && current != null) {
    const position = list.findIndex(item => covers(item, current))
    return position < 0 ? list : list.with(position, value)
  }
  if (action === 'update' && index !== undefined) {
    if (positionIn(list, index) === undefined)
      throw new InputError(`Cannot update '${key}': it has no item [${index}].`)
    return list.with(index, value)
  }
  return list.some(item => covers(item, value)) ? list : [...list, value]
}

/** Whether a live value is the given one, with the server's defaults added and its blanks dropped. */
function covers(live: Json | undefined, given: Json | undefined): boolean {
  if (isObject(given))
    return isObject(live ?? {}) && Object.entries(given).every(([key, item]) => covers(dig(live, key), item))
  if (!Array.isArray(given)) return isDeepStrictEqual(live, given) || (live === undefined && !given)
  const items = live ?? []
  return Array.isArray(items) && items.length === given.length && given.every((item, n) => covers(items[n], item))
}
