import { InputError } from './input-error.js'
import { checkSize } from './limits.js'
import { Template, isDict, isLazy, type Dict, type Value } from './value.js'

type Container = Value[] | Dict

/** The size of a list or mapping when it is written out. */
interface Size {
  nodes: number
  characters: number
  depth: number
  holdsLazy: boolean
}

/** With these remembered, a value that holds one part many times is measured in the time that it took to make. */
const known = new WeakMap<Container, Size>()
const WORTH_REMEMBERING = 64

export const isContainer = (value: Value): value is Container => Array.isArray(value) || isDict(value)

/** Nothing in it is left to render. */
export const isPlain = (value: Value): boolean =>
  typeof value !== 'object' || (isContainer(value) ? !sizeOf(value).holdsLazy : !isLazy(value))

export function sizeOf(container: Container, level = 1): Size {
  let size = known.get(container)
  if (size) return size
  checkSize(level, 'valueDepth')
  size = { nodes: 0, characters: 0, depth: 1, holdsLazy: false }
  if (isDict(container)) for (const key of container.keys()) if (typeof key === 'string') size.characters += key.length
  for (const member of container.values()) count(member, size, level)
  if (size.nodes >= WORTH_REMEMBERING) known.set(container, size)
  return size
}

function count(member: Value, size: Size, level: number): void {
  size.nodes++
  if (typeof member === 'string') size.characters += member.length
  else if (typeof member !== 'object') return
  else if (isContainer(member)) {
    const inner = sizeOf(member, level + 1)
    size.nodes += inner.nodes
    size.characters += inner.characters
    size.depth = Math.max(size.depth, inner.depth + 1)
    size.holdsLazy ||= inner.holdsLazy
  } else if (isLazy(member)) {
    size.holdsLazy = true
    if (member instanceof Template) size.characters += member.text.length
  }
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
