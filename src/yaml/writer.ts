import { DateTime } from '../values/datetime.js'
import { InputError } from '../values/input-error.js'
import { floatText } from '../values/text.js'
import { Float, Opaque, Template, Undefined, fromKey, isDict, typeName } from '../values/value.js'
import type { Dict, Key, Value } from '../values/value.js'
import { Emitter } from './emitter.js'
import { LINE_BREAK, chooseStyle, readsAsText, type ScalarStyle } from './scalar-style.js'

export interface YamlStyle {
  indent?: number
  width?: number
  /** Collections in brackets: always, never, or (if not given) those that hold only scalars. */
  flow?: boolean
  scalars?: ScalarStyle
  /** The style for a text of several lines. */
  multiline?: ScalarStyle
  sortKeys?: boolean
  explicitStart?: boolean
  explicitEnd?: boolean
}

/** Text to be written with a tag, such as `!vault`. */
export class Tagged extends Opaque {
  readonly typeName = 'tagged text'

  constructor(
    readonly tag: string,
    readonly text: string,
    readonly style: ScalarStyle,
  ) {
    super()
  }
}

interface Place {
  /** The margin of the collection around; undefined at the top. */
  margin?: number
  inFlow: boolean
  role?: 'key' | 'value'
}

const LONGEST_SIMPLE_KEY = 128

/** Writes YAML as PyYAML does through libyaml, to the byte: users take checksums of it. It writes no aliases. */
export function writeYaml(value: Value, style: YamlStyle = {}): string {
  const { indent = 2, width = 80 } = style
  const step = indent >= 2 && indent <= 9 ? indent : 2
  const emitter = new Emitter(width < 0 ? Infinity : width <= step * 2 ? 80 : width)
  if (style.explicitStart) emitter.word('---')
  const writer = new Writer(emitter, step, style)
  writer.node(value, { inFlow: false })
  emitter.indentTo(0)
  return emitter.text + (style.explicitEnd || writer.isOpenEnded ? '...\n' : '')
}

class Writer {
  isOpenEnded = false

  constructor(
    private readonly emitter: Emitter,
    private readonly step: number,
    private readonly style: YamlStyle,
  ) {}

  node(value: Value, place: Place): void {
    const inner = (place.margin ?? 0) + this.step
    if (!isCollection(value)) return this.scalar(value, inner, place)
    const members = [...value.values()]
    const flows = this.style.flow ?? (!this.style.scalars && !members.some(isCollection))
    if (flows || place.inFlow || members.length === 0) return this.flow(value, inner)

    // A list under a key stays at that key's margin.
    const isFlush = Array.isArray(value) && place.role === 'value' && !this.emitter.inMargin
    const margin = place.margin === undefined ? 0 : isFlush ? place.margin : inner
    for (const [key, item] of this.entries(value)) {
      this.emitter.indentTo(margin)
      if (isDict(value)) this.pair(key, item, margin, false)
      else {
        this.emitter.bullet('-')
        this.node(item, { margin, inFlow: false })
      }
    }
  }

  private flow(value: Value[] | Dict, margin: number): void {
    this.emitter.bracket(isDict(value) ? '{' : '[')
    for (const [n, [key, item]] of this.entries(value).entries()) {
      if (n) this.emitter.attach(',')
      if (this.emitter.isFull) this.emitter.indentTo(margin)
      if (isDict(value)) this.pair(key, item, margin, true)
      else this.node(item, { margin, inFlow: true })
    }
    this.emitter.attach(isDict(value) ? '}' : ']')
  }

  private pair(key: Key, item: Value, margin: number, inFlow: boolean): void {
    if (Buffer.byteLength(String(key)) <= LONGEST_SIMPLE_KEY && !LINE_BREAK.test(String(key))) {
      this.node(fromKey(key), { margin, inFlow, role: 'key' })
      this.emitter.attach(':')
    } else {
      this.emitter.bullet('?')
      this.node(fromKey(key), { margin, inFlow })
      if (!inFlow || this.emitter.isFull) this.emitter.indentTo(margin)
      this.emitter.bullet(':')
    }
    this.node(item, { margin, inFlow, role: 'value' })
  }

  private scalar(value: Value, margin: number, { inFlow, role }: Place): void {
    const text = scalarText(value)
    const isText = typeof value === 'string' || value instanceof Template
    const tagged = value instanceof Tagged ? value : undefined
    const asked = tagged?.style || this.style.scalars || (LINE_BREAK.test(text) && this.style.multiline)
    const wanted = asked || (isText && !readsAsText(text) ? "'" : '')
    const chosen = chooseStyle(text, wanted, { inFlow, isKey: role === 'key' })
    this.isOpenEnded = false
    if (tagged || (chosen && !isText)) this.emitter.word(tagged?.tag ?? '!')
    if (chosen === '|' || chosen === '>') this.isOpenEnded = this.emitter.block(text, chosen, margin, this.step)
    else this.emitter.inline(text, chosen, margin, role !== 'key')
  }

  /** Keys of mixed types have no order, and stay as they are. */
  private entries(value: Value[] | Dict): [Key, Value][] {
    const entries: [Key, Value][] = [...value.entries()]
    if (!isDict(value) || this.style.sortKeys === false) return entries
    if (entries.every(([key]) => typeof key === 'string'))
      return entries.sort(([a], [b]) => Buffer.compare(Buffer.from(String(a)), Buffer.from(String(b))))
    const areNumbers = entries.every(([key]) => typeof key !== 'string' && key !== null)
    return areNumbers ? entries.sort(([a], [b]) => Number(a) - Number(b)) : entries
  }
}

const isCollection = (value: Value): value is Value[] | Dict => Array.isArray(value) || isDict(value)

function scalarText(value: Value): string {
  if (value === null || typeof value !== 'object') return String(value)
  if (value instanceof Undefined) value.raise()
  if (value instanceof Template || value instanceof Tagged) return value.text
  if (value instanceof DateTime) return value.toString()
  if (value instanceof Float)
    return floatText(value.value)
      .replace(/inf|nan/, '.$&')
      .replace(/^(-?\d+)e/, '$1.0e')
  throw new InputError(`A ${typeName(value)} cannot be written as YAML.`)
}
