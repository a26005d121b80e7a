import { InputError } from './input-error.js'
import { checkSize } from './limits.js'
import { Float, Template, isDict, isLazy, type Dict, type Value } from './value.js'

type Container = Value[] | Dict

/** The size of a list or mapping when it is written out. */
interface Size {
  nodes: number
  characters: number
  depth: number
  holdsLazy: boolean
  /** The `edition` in which it was seen to hold only data, if it was. */
  dataIn: number | undefined
}

/** With these remembered, a value that holds one part many times is measured in the time that it took to make. */
const known = new WeakMap<Container, Size>()
const WORTH_REMEMBERING = 64
/** Goes up whenever a template adds to a container, since those that hold it are not measured again. */
let edition = 0

export const isContainer = (value: Value): value is Container => Array.isArray(value) || isDict(value)

/** Nothing in it is left to render. */
export const isPlain = (value: Value): boolean =>
  typeof value !== 'object' || (isContainer(value) ? !sizeOf(value).holdsLazy : !isLazy(value))

/** Nothing but scalars, plain lists and mappings, at any depth. A false answer may be out of date. */
export const holdsOnlyData = (container: Container): boolean => sizeOf(container).dataIn === edition

export function sizeOf(container: Container, level = 1): Size {
  let size = known.get(container)
  if (size) return size
  checkSize(level, 'valueDepth')
  const isData = isDict(container) || container.constructor === Array
  size = { nodes: 0, characters: 0, depth: 1, holdsLazy: false, dataIn: isData ? edition : undefined }
  if (isDict(container)) for (const key of container.keys()) if (typeof key === 'string') size.characters += key.length
  for (const member of container.values()) count(member, size, level)
  if (size.nodes >= WORTH_REMEMBERING) known.set(container, size)
  return size
}

function count(member: Value, size: Size, level: number): void {
  size.nodes++
  if (typeof member === 'string') size.characters += member.length
  else if (typeof member !== 'object' || member === null || member instanceof Float) return
  else if (isContainer(member)) {
    const inner = sizeOf(member, level + 1)
    size.nodes += inner.nodes
    size.characters += inner.characters
    size.depth = Math.max(size.depth, inner.depth + 1)
    size.holdsLazy ||= inner.holdsLazy
    if (inner.dataIn !== edition) size.dataIn = undefined
  } else {
    size.dataIn = undefined
    size.holdsLazy ||= isLazy(member)
    if (member instanceof Template) size.characters += member.text.length
  }
}

/** Gives `whole`, which has the members of both parts, and spares measuring it: a loop may add to it again and again. */
export function joined<T extends Container>(whole: T, first: T, second: T): T {
  const a = known.get(first)
  if (a?.dataIn !== edition || !holdsOnlyData(second)) return whole
  const b = sizeOf(second)
  const depth = Math.max(a.depth, b.depth)
  known.set(whole, { ...a, nodes: a.nodes + b.nodes, characters: a.characters + b.characters, depth })
  return whole
}

/** Refuses a value that is too large to walk or write out, however little memory it takes as it is. */
export function bounded<T extends Value>(value: T): T {
  if (!isContainer(value)) return value
  const { nodes, characters, depth } = sizeOf(value)
  checkSize(nodes, 'valueNodes')
  checkSize(characters, 'valueText')
  checkSize(depth, 'valueDepth')
  return value
}

/** Call before a template puts more members into a list or mapping. */
export function willAdd(container: Container, members: Value[]): void {
  if (holds(bounded(members), container)) throw new InputError('a list or mapping cannot hold itself.')
  const size = sizeOf(bounded(container))
  for (const member of members) count(member, size, 1)
  edition++
}

/** Call when a template takes members out. Measuring anew each time would make a loop of such changes slow. */
export function didRemove(container: Container, members: Value[]): void {
  const size = known.get(container)
  if (!size) return
  size.nodes -= sizeOf(members).nodes
  size.characters -= sizeOf(members).characters
}

function holds(value: Value, sought: Container): boolean {
  if (!isContainer(value)) return false
  for (const member of value.values()) if (member === sought || holds(member, sought)) return true
  return false
}
