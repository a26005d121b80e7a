import { DateTime } from './datetime.js'
import { membersOf } from './members.js'
import { toText } from './text.js'
import { Float, Opaque, Undefined, isDict, type Value } from './value.js'

export type Span = [start: number, end: number]

/** A shorter text is too likely to turn up by chance, so it counts only in the tasks that it reaches. */
const DISTINCTIVE = 5
/** A shorter one counts only as a word of its own, or as a number of its own. */
const UNMISTAKABLE = 8

/** Results that check mode left incomplete, their parts, and the undefined values that were read from those. */
export const MAY_COME = new WeakSet<object>()

/** The texts that will be others in the real run, such as random strings and times, and what is computed from them. */
export class Unknowns {
  /** It has read a result that check mode left empty, so whatever is blank may be anything. */
  hasBlanks = false
  private readonly short = new Set<string>()
  private readonly long: Map<string, Set<string>>
  private readonly everywhere: Set<string>

  /** One task's, which shares the run's distinctive texts. */
  constructor(run?: Unknowns) {
    this.long = run?.long ?? new Map<string, Set<string>>()
    this.everywhere = run?.everywhere ?? this.short
  }

  get isEmpty(): boolean {
    return this.short.size === 0 && !this.hasBlanks
  }

  /** What `isLocal` counts only in the tasks that it reaches, however long it is. */
  add(value: unknown, isLocal = false): void {
    for (const text of textsIn(value)) {
      const start = text.slice(0, DISTINCTIVE)
      if (text.length >= DISTINCTIVE && !isLocal)
        this.long.set(start, (this.long.get(start) ?? new Set<string>()).add(text))
      else if (text) this.short.add(text)
    }
  }

  inherit(other: Unknowns): void {
    for (const text of other.short) this.short.add(text)
    this.hasBlanks ||= other.hasBlanks
  }

  /** Makes its short texts count in every task. */
  share(): void {
    for (const text of this.short) this.everywhere.add(text)
  }

  /** Where they are in a text, in order. Those that touch count as one. */
  find(text: string): Span[] {
    const spans: Span[] = []
    const short = [...this.short, ...this.everywhere]
    for (let at = 0; at < text.length && (this.long.size || short.length); at++) {
      const long = this.long.get(text.slice(at, at + DISTINCTIVE))
      for (const each of long ? [...long, ...short] : short) {
        const [last, end] = [spans.at(-1), at + each.length]
        if (!text.startsWith(each, at) || (each.length < UNMISTAKABLE && !standsAlone(text, at, end))) continue
        if (last && at <= last[1]) last[1] = Math.max(last[1], end)
        else spans.push([at, end])
      }
    }
    return spans
  }

  isBlank(value: unknown): boolean {
    if (!this.hasBlanks) return false
    if (value instanceof Undefined) return MAY_COME.has(value)
    return value === '' || value === null || (Array.isArray(value) && value.length === 0)
  }

  isIn(value: unknown): boolean {
    return this.isBlank(value) || textsIn(value).some(text => this.find(text).length > 0)
  }

  /** Notes what a function made of `inputs`. What it only handed on stays as known as it was. */
  derive(inputs: Value[], result: Value): void {
    const texts = textsIn(inputs)
    const found = texts.flatMap(text => this.find(text).map(span => text.slice(...span)))
    if (found.length === 0 && !inputs.some(each => this.isBlank(each))) return
    if (typeof result === 'string' && found.length && found.every(each => this.holds(result, each))) return
    const picks = Array.isArray(result) || isDict(result) || isDict(inputs[0] ?? null)
    if (result instanceof Undefined) MAY_COME.add(result)
    // What comes of a blank is often an ordinary word, such as a default.
    const isLocal = found.every(each => this.short.has(each))
    if (!picks) return this.add(result, isLocal)
    const known = [...keysIn(inputs), ...texts.flatMap(text => partsAround(text, this.find(text)))].join('\0')
    // By the line, since YAML indents a long text.
    const isHandedOn = (text: string): boolean => text.split('\n').every(line => known.includes(line.trim()))
    this.add(
      textsIn(result).filter(text => this.find(text).length === 0 && !isHandedOn(text)),
      isLocal,
    )
  }

  /** Notes each line into which a blank was printed, and the value that YAML would read from it. */
  notePrinted(pieces: string[]): void {
    if (!this.hasBlanks || !pieces.includes('')) return
    let last = ''
    for (const line of pieces
      .map(text => text || '\0')
      .join('')
      .split('\n')) {
      // A line with nothing else counts with the one before it.
      last = line.replaceAll('\0', '').trim() || last
      if (line.includes('\0'))
        this.add([last, last.replace(/^(- +)?([^\s:]+:(\s+|$))?["']?|["']?,?$/g, '').trim()], true)
    }
  }

  private holds(text: string, unknown: string): boolean {
    return this.find(text).some(span => text.slice(...span).includes(unknown))
  }
}

/** The text before, between and after the spans. */
export const partsAround = (text: string, spans: Span[]): string[] => [
  ...spans.map(([start], n) => text.slice(spans[n - 1]?.[1] ?? 0, start)),
  text.slice(spans.at(-1)?.[1] ?? 0),
]

function standsAlone(text: string, start: number, end: number): boolean {
  if (end - start >= DISTINCTIVE && !/^\d+$/.test(text.slice(start, end))) return true
  const neighbour = /^\d+$/.test(text.slice(start, end)) ? /\d/ : /[a-z\d]/i
  return !neighbour.test(text.charAt(start - 1)) && !neighbour.test(text.charAt(end))
}

const keysIn = (value: unknown): string[] => membersOf(value).flatMap(([key, member]) => [key, ...keysIn(member)])

function textsIn(value: unknown): string[] {
  if (typeof value === 'string' || typeof value === 'number' || typeof value === 'bigint') return [String(value)]
  if (
    value instanceof Float ||
    value instanceof DateTime ||
    (value instanceof Opaque && /^(timedelta|bytes)$/.test(value.typeName))
  )
    return [toText(value)]
  return membersOf(value).flatMap(([, member]) => textsIn(member))
}
