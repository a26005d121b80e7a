import { InputError } from '../values/input-error.js'
import { checkSize } from '../values/limits.js'
import { bounded, holdsOnlyData, isContainer, sizeOf } from '../values/size.js'
import { toText } from '../values/text.js'
import { OMIT, Opaque, Tuple, Undefined, isDict, type Dict, type Value } from '../values/value.js'
import { after, mapInOrder, type Awaitable } from './awaitable.js'
import { Callable, type Engine } from './engine.js'
import { LEGACY_HINT } from './errors.js'
import { Range } from './globals.js'
import { renderTo } from './lazy.js'

/** The value of `a if b` when b is false: beside other text it prints as nothing, and alone it is undefined. */
export const NO_ELSE = new Undefined('an inline if-expression was false and has no else.')

/** What a template has printed. A lone value keeps its type; two or more make text. */
export class Output {
  private readonly pieces: Value[] = []
  private length = 0
  private nodes = 0

  add(piece: Value): void {
    if (piece === null) return
    if (piece instanceof Undefined && piece !== NO_ELSE) piece.raise()
    if (typeof piece === 'string') checkSize((this.length += piece.length), 'textLength')
    else if (this.pieces.length && isContainer(piece)) checkSize((this.nodes += sizeOf(piece).nodes), 'valueNodes')
    this.pieces.push(piece)
  }

  value(engine: Engine): Awaitable<Value> {
    if (this.pieces.length <= 1) return this.pieces[0] ?? null
    let length = 0
    const print = (piece: Value): string => {
      const isBlank = piece === NO_ELSE || piece === OMIT
      const text = isBlank ? '' : toText(piece instanceof Opaque ? piece : finalize(piece, true))
      checkSize((length += text.length), 'textLength')
      return text
    }
    const texts = mapInOrder(this.pieces, piece => after(renderTo(Infinity, piece, engine), print))
    return after(texts, printed => {
      engine.host.unknowns?.notePrinted(printed)
      return printed.join('')
    })
  }
}

/** A template's value as it leaves templating: plain lists for tuples, nothing omitted, and nothing undefined. */
export const finalize = (value: Value, allowRanges: boolean): Value =>
  !isContainer(value) || !holdsOnlyData(bounded(value)) ? finalizeWithin(value, allowRanges) : value

const isObject = (value: Value): boolean => typeof value === 'object'

function finalizeWithin(value: Value, allowRanges: boolean): Value {
  if (typeof value !== 'object' || value === null) return value
  if (value instanceof Undefined) value.raise()
  if (value instanceof Callable) {
    throw new InputError(
      "The value is a function or method. Call it with (), or write ['name'] to read a key of that name.",
    )
  }
  if (value instanceof Range && !allowRanges)
    throw new InputError(`A range must go through '| list' to be used as a value.${LEGACY_HINT}`)

  // Most values need no change, and large results pass through here; so they are copied only where they do.
  if (Array.isArray(value)) {
    const isList = !(value instanceof Tuple || value instanceof Range)
    if (isList && !value.some(isObject)) return value
    const items = value.filter(item => item !== OMIT).map(item => finalizeWithin(item, allowRanges))
    return isList && items.length === value.length && items.every((item, n) => item === value[n]) ? value : items
  }
  if (!isDict(value)) return value
  let copy: Dict | undefined
  value.forEach((item, key) => {
    if (!isObject(item)) return
    const next = finalizeWithin(item, allowRanges)
    if (next === OMIT) (copy ??= new Map(value)).delete(key)
    else if (next !== item) (copy ??= new Map(value)).set(key, next)
  })
  return copy ?? value
}

/** Jinja drops a template's last newline, and Ansible puts it back where the result is text. */
export function withFinalNewlines(value: Value, source: string, newline = '\n'): Value {
  if (typeof value !== 'string' || !source.endsWith('\n')) return value
  const count = (text: string): number =>
    text.slice(text.trimEnd().length).replaceAll('\r', '').split(/[^\n]/).at(-1)?.length ?? 0
  return value + newline.repeat(Math.max(0, count(source) - count(value)))
}
