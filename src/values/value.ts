import { InputError, type Location } from './input-error.js'

/**
 * What playbooks and templates compute with: Python's values, as Ansible has them.
 * A `number` is always an integer, and a `bigint` is one beyond 2^53.
 */
export type Value = null | boolean | number | bigint | Float | string | Value[] | Dict | Undefined | Lazy | Opaque

/** Keys keep their type and their order. A float key is held as its number. */
export type Key = null | boolean | number | bigint | string
export type Dict = Map<Key, Value>

export class Float {
  constructor(readonly value: number) {}
}

/** A list in every way but its printed form, `%` formatting and equality. */
export class Tuple extends Array<Value> {
  static override get [Symbol.species](): ArrayConstructor {
    return Array
  }
}

export class UndefinedError extends InputError {}

/** Stands where a value is missing, and fails only when used. With `error`, `default` does not rescue it either. */
export class Undefined {
  constructor(
    private readonly explain: string | (() => string),
    readonly error?: Error,
    private readonly location?: Location,
  ) {}

  get message(): string {
    return typeof this.explain === 'string' ? this.explain : this.explain()
  }

  raise(): never {
    throw this.error ?? new UndefinedError(this.message, this.location)
  }
}

/** Text that the user wrote in a playbook or vars file. No other string is ever rendered. */
export class Template {
  constructor(
    readonly text: string,
    readonly location?: Location,
    /** For a copy: the template as it was read. */
    readonly original?: Template,
  ) {}
}

/** A value that is computed when it is used, such as a vault secret or another host's variable. */
export class Computed {
  /** `caller` is the templating that asks, for a value that goes on to render others. */
  constructor(readonly compute: (caller: unknown) => Value | Promise<Value>) {}
}

/** A `!vault` value. */
export class Encrypted extends Computed {
  constructor(
    readonly decrypt: () => string,
    readonly ciphertext: string,
  ) {
    super(decrypt)
  }
}

export type Lazy = Template | Computed

/** A mapping whose members are worked out as they are read. `unlisted` answers for keys that it does not list. */
export class LazyDict extends Map<Key, Value> {
  constructor(
    entries: Iterable<readonly [Key, Value]>,
    private readonly unlisted?: (key: Key) => Value | undefined,
  ) {
    super(entries)
  }

  override get(key: Key): Value | undefined {
    return super.has(key) ? super.get(key) : this.unlisted?.(key)
  }

  override has(key: Key): boolean {
    return this.get(key) !== undefined
  }

  map(convert: (member: Value) => Value): LazyDict {
    const entries = Array.from(this, ([key, member]) => [key, convert(member)] as const)
    return new LazyDict(entries, key => {
      const member = this.unlisted?.(key)
      return member === undefined ? undefined : convert(member)
    })
  }
}

/** A value with behaviour of its own: a date, a function, a loop's state. */
export abstract class Opaque {
  abstract readonly typeName: string

  /** Whether a condition takes it for false. */
  get isEmpty(): boolean {
    return false
  }

  attribute(_name: string): Value | undefined {
    return undefined
  }

  /** The plain value that stands for this one in JSON, if there is one. */
  plain(): Value | undefined {
    return undefined
  }

  toString(): string {
    return `<${this.typeName}>`
  }

  /** Python's `repr()`, where that is not the plain value's. */
  repr(): string | undefined {
    return undefined
  }
}

class Omit extends Opaque {
  readonly typeName = '_OmitType'

  override toString(): string {
    return '<<Omit>>'
  }

  override repr(): string {
    return this.toString()
  }
}

/** Removes the argument, key or list item that it is given to. */
export const OMIT: Opaque = new Omit()

export const isDict = (value: unknown): value is Dict => value instanceof Map
export const isLazy = (value: unknown): value is Lazy => value instanceof Template || value instanceof Computed
export const isInteger = (value: unknown): value is number | bigint =>
  typeof value === 'number' || typeof value === 'bigint'

export const tuple = (items: Iterable<Value>): Tuple => Tuple.from(items)
export function dictOf(entries: Record<string, Value | undefined>): Dict {
  const dict: Dict = new Map()
  for (const key of Object.keys(entries)) if (entries[key] !== undefined) dict.set(key, entries[key])
  return dict
}

/** The canonical form of an integer: a number wherever that is exact. */
export function integer(value: bigint): number | bigint {
  const small = Number(value)
  return Number.isSafeInteger(small) ? small : value
}

/** Python's own limit. Longer integers take very long to read and to print. */
export const MOST_DIGITS = 4300

/** Reads what `BigInt` does. */
export function wholeNumber(digits: string): bigint {
  if (digits.length <= MOST_DIGITS) return BigInt(digits)
  throw new InputError(`An integer cannot have more than ${MOST_DIGITS} digits. Put it in quotes.`)
}

export function toKey(value: Value): Key {
  if (value instanceof Float) return value.value
  if (value === null || typeof value !== 'object') return value
  if (value instanceof Undefined) return value.raise()
  const plain = value instanceof Opaque ? value.plain() : undefined
  if (typeof plain === 'string') return plain
  throw new InputError(`A ${typeName(value)} cannot be a dictionary key.`)
}

export const fromKey = (key: Key): Value => (typeof key === 'number' && !Number.isInteger(key) ? new Float(key) : key)

/** Python's name for the type. */
export function typeName(value: Value): string {
  if (value === null) return 'NoneType'
  if (typeof value === 'boolean') return 'bool'
  if (isInteger(value)) return 'int'
  if (value instanceof Float) return 'float'
  if (Array.isArray(value)) return value instanceof Tuple ? 'tuple' : 'list'
  if (isDict(value)) return 'dict'
  if (value instanceof Opaque) return value.typeName
  return value instanceof Undefined ? 'UndefinedMarker' : 'str'
}

/** Text that Jinja would do something with. */
export const looksLikeTemplate = (text: string): boolean => /\{[{%#]|^#jinja2:/.test(text)
