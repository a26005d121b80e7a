import { EVENT_ID, SCALAR_STYLE, getScalarValue } from 'js-yaml'
import type { MappingEvent, ScalarEvent, SequenceEvent } from 'js-yaml'
import { InputError, type Location } from '../values/input-error.js'
import { LIMITS } from '../values/limits.js'
import { bounded } from '../values/size.js'
import { isDict, type Dict, type Key, type Value } from '../values/value.js'
import { QUOTE_TEMPLATES, parseLeniently } from './events.js'

export interface Scalar {
  text: string
  /** Unquoted and not a block, so its type is up to the dialect. */
  plain: boolean
  tag: string
  /** The tags of the collections that it lies in. */
  within: string[]
  location: Location
}

/** What differs between Ansible's reading of YAML and kubectl's. */
export interface Dialect {
  scalar(scalar: Scalar): Value
  key(scalar: Scalar): Key
  /** Whether `<<` overwrites the keys written above it. */
  mergeOverwrites: boolean
  collection?(value: Value[] | Dict, tag: string, location: Location): Value
  onKey?(dict: Dict, key: Key, location: Location): void
  /** A mapping has this key for the second time. */
  onRepeatedKey?(key: Key, location: Location): void
}

const MERGE = Symbol('<<')

/** Builds every document of a text. */
export function buildDocuments(source: string, file: string, dialect: Dialect): Value[] {
  const { events, text } = parseLeniently(source, file)
  const anchors = new Map<string, { value: Value; size: number }>()
  const within: string[] = []
  let position = 0
  let nodes = 0
  let aliasedNodes = 0

  const at = (offset: number): Location => ({ file, text, offset: Math.max(offset, 0) })
  const tagOf = (event: ScalarEvent | MappingEvent | SequenceEvent): string =>
    event.tagStart < 0 ? '' : text.slice(event.tagStart, event.tagEnd)
  const closes = (): boolean => events[position]?.type === EVENT_ID.POP && ++position > 0
  // js-yaml ends a block with a newline even where the file has none.
  const endsUnbroken = ({ style, valueEnd }: ScalarEvent): boolean =>
    style >= SCALAR_STYLE.LITERAL_BLOCK && valueEnd >= text.length && !/\n *$/.test(text)
  const scalarOf = (event: ScalarEvent): Scalar => ({
    text: endsUnbroken(event) ? getScalarValue(text, event).replace(/\n$/, '') : getScalarValue(text, event),
    plain: event.style === SCALAR_STYLE.PLAIN,
    tag: tagOf(event),
    within,
    location: at(event.valueStart),
  })

  function node(): Value {
    const event = events[position++]
    if (!event || event.type === EVENT_ID.POP || event.type === EVENT_ID.DOCUMENT) return null
    if (event.type === EVENT_ID.ALIAS) return alias(text.slice(event.anchorStart, event.anchorEnd), event.anchorStart)
    const before = nodes++
    const value = event.type === EVENT_ID.SCALAR ? dialect.scalar(scalarOf(event)) : collection(event)
    if (event.anchorStart >= 0)
      anchors.set(text.slice(event.anchorStart, event.anchorEnd), { value, size: nodes - before })
    return value
  }

  function alias(name: string, offset: number): Value {
    const anchor = anchors.get(name)
    if (!anchor) throw new InputError(`The alias *${name} has no complete anchor &${name} above it.`, at(offset))
    nodes += anchor.size
    aliasedNodes += anchor.size
    if (aliasedNodes > LIMITS.aliasedNodes) {
      throw new InputError(`Aliases expand this file by more than ${LIMITS.aliasedNodes} nodes.`, at(offset))
    }
    return anchor.value
  }

  function collection(event: MappingEvent | SequenceEvent): Value {
    const tag = tagOf(event)
    if (tag) within.push(tag)
    const value = event.type === EVENT_ID.MAPPING ? mapping(event.start) : sequence()
    if (tag) within.pop()
    return dialect.collection?.(value, tag, at(event.start)) ?? value
  }

  function sequence(): Value[] {
    const items: Value[] = []
    while (!closes()) items.push(node())
    return items
  }

  function mapping(start: number): Dict {
    const dict: Dict = new Map()
    const inherited: Dict = dialect.mergeOverwrites ? dict : new Map()
    while (!closes()) {
      const { name, location } = key(start)
      if (name === MERGE) {
        merge(inherited, node(), location)
      } else {
        if (dict.has(name)) dialect.onRepeatedKey?.(name, location)
        dict.set(name, node())
        dialect.onKey?.(dict, name, location)
      }
    }
    return inherited === dict || inherited.size === 0 ? dict : new Map([...inherited, ...dict])
  }

  function key(start: number): { name: Key | typeof MERGE; location: Location } {
    const event = events[position]
    if (event?.type !== EVENT_ID.SCALAR) {
      const value = node()
      if (typeof value !== 'object') return { name: value, location: at(start) }
      const hint = text.startsWith('{{', start) ? QUOTE_TEMPLATES : ''
      throw new InputError(`A key must be text or a number, not a list or mapping.${hint}`, at(start))
    }
    position++
    const scalar = scalarOf(event)
    const name = scalar.plain && scalar.text === '<<' ? MERGE : dialect.key(scalar)
    if (event.anchorStart >= 0)
      anchors.set(text.slice(event.anchorStart, event.anchorEnd), { value: scalar.text, size: 1 })
    return { name, location: scalar.location }
  }

  const documents: Value[] = []
  try {
    while (position++ < events.length) documents.push(...sequence())
    // An alias of a long text, or of a deep value, adds few nodes.
    return aliasedNodes ? bounded(documents) : documents
  } catch (error) {
    const last = events[position - 1]
    if (error instanceof InputError) error.location ??= at(last?.type === EVENT_ID.SCALAR ? last.valueStart : 0)
    throw error
  }
}

function merge(into: Dict, sources: Value, location: Location): void {
  for (const source of Array.isArray(sources) ? sources.toReversed() : [sources]) {
    if (!isDict(source)) throw new InputError('<< takes a mapping, or a list of mappings, to merge.', location)
    for (const [key, value] of source) into.set(key, value)
  }
}
