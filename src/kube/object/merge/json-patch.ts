import { isDeepStrictEqual } from 'node:util'
import { InputError } from '../../../values/input-error.js'
import { withValue, type Path } from '../../../values/json-edit.js'
import { dig, isObject, type Json, type JsonObject } from '../../../values/json.js'
import { ApiError } from '../errors.js'

/** Each operation of RFC 6902, with the key that it needs besides `path`. */
const OPERANDS = new Map<unknown, string | undefined>([
  ['add', 'value'],
  ['remove', undefined],
  ['replace', 'value'],
  ['move', 'from'],
  ['copy', 'from'],
  ['test', 'value'],
])

/** Refuses a malformed patch. The server would take a forgotten `value` for null, and so delete the field. */
export function checkJsonPatch(operations: JsonObject[]): void {
  for (const [index, operation] of operations.entries()) {
    const problem = problemWith(operation)
    if (problem) throw new InputError(`Operation ${index + 1} of the patch ${problem}.`)
  }
}

function problemWith(operation: JsonObject): string | undefined {
  if (!OPERANDS.has(operation.op)) return `needs an 'op', one of: ${[...OPERANDS.keys()].join(', ')}`
  const operand = OPERANDS.get(operation.op)
  if (operand === 'value' && operation.value === undefined) return "needs a 'value'"
  const isPointer = (value: unknown): boolean => typeof value === 'string' && /^(\/|$)/.test(value)
  const bad = (operand === 'from' ? ['path', 'from'] : ['path']).find(key => !isPointer(operation[key]))
  return bad && `needs a '${bad}' that starts with /, such as /spec/replicas`
}

/**
 * Applies a JSON patch as the API server does, which is laxer than RFC 6902: a negative index counts from the end,
 * and a key that a mapping lacks reads as null. A patch that does not fit is a 422 that names the operation.
 */
export function applyJsonPatch(object: JsonObject, operations: JsonObject[]): JsonObject {
  return operations.reduce((document, operation, index) => {
    try {
      return applyOperation(document, operation)
    } catch (error) {
      if (!(error instanceof NotApplicable)) throw error
      const step = `operation ${index + 1} of the patch (${operation.op as string} ${operation.path as string})`
      throw new ApiError(422, { reason: 'Invalid', message: `${step} does not apply: ${error.message}` })
    }
  }, object)
}

/** The places that a patch writes. A list counts as one place, since its items shift. */
export function placesOf(object: JsonObject, operations: JsonObject[]): Path[] {
  const pointers = operations.flatMap(({ op, path, from }) =>
    op === 'test' ? [] : op === 'move' ? [path, from] : [path],
  )
  return pointers.map(pointer => {
    const keys = keysOfPointer(pointer as string)
    const list = keys.findIndex((_, depth) => Array.isArray(dig(object, ...keys.slice(0, depth))))
    return list < 0 ? keys : keys.slice(0, list)
  })
}

const keyOf = (token: string): string => token.replaceAll('~1', '/').replaceAll('~0', '~')
export const keysOfPointer = (pointer: string): string[] => pointer.split('/').slice(1).map(keyOf)

class NotApplicable extends Error {}

function applyOperation(document: JsonObject, operation: JsonObject): JsonObject {
  const { op, path, from, value = null } = operation as { op: string; path: string; from: string; value?: Json }
  const read = (pointer: string): Json => dig(document, ...locate(document, pointer)) ?? null
  switch (op) {
    case 'add':
      return add(document, path, value)
    case 'remove':
      return remove(document, path)
    case 'replace':
      return withValue(document, locate(document, path), value)
    case 'move':
      return add(remove(document, from), path, read(from))
    case 'copy':
      return add(document, path, read(from))
    default:
      if (!isDeepStrictEqual(read(path), value)) throw new NotApplicable('the value there is different')
      return document
  }
}

function add(document: JsonObject, pointer: string, value: Json): JsonObject {
  const path = locate(document, pointer, 'gap')
  const parent = dig(document, ...path.slice(0, -1))
  if (!Array.isArray(parent)) return withValue(document, path, value)
  return withValue(document, path.slice(0, -1), parent.toSpliced(Number(path.at(-1)), 0, value))
}

function remove(document: JsonObject, pointer: string): JsonObject {
  const path = locate(document, pointer)
  if (path.length === 0 || dig(document, ...path) === undefined) throw new NotApplicable('there is nothing to remove')
  return withValue(document, path, undefined)
}

/** A pointer as a path whose parents all exist. In a list it ends at an item, or at a gap where one can go. */
function locate(document: JsonObject, pointer: string, end: 'item' | 'gap' = 'item'): Path {
  const tokens = pointer.split('/').slice(1)
  return tokens.reduce<Path>((path, token, depth) => {
    const parent = dig(document, ...path)
    const place = `/${tokens.slice(0, depth).join('/')}`
    if (isObject(parent)) return [...path, keyOf(token)]
    if (!Array.isArray(parent))
      throw new NotApplicable(`there is no mapping or list at ${place}. Add it first, and write a / in a key as ~1`)
    const isGap = end === 'gap' && depth === tokens.length - 1
    const size = parent.length + Number(isGap)
    const index = isGap && token === '-' ? -1 : /^[+-]?\d+$/.test(token) ? Number(token) : NaN
    if (!(index >= -size && index < size)) throw new NotApplicable(`the list at ${place} has no item ${token}`)
    return [...path, (index + size) % size]
  }, [])
}
