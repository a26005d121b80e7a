import type { Dict, Key, Value } from './value.js'

/** Entries are only ever added, so each mapping that shares it is a prefix of it. */
interface Log {
  entries: [Key, Value][]
  places: Map<Key, number>
}

/** A mapping that shares its entries with the one that it grew from, so that a loop can build it up without copies. */
export class GrownDict extends Map<Key, Value> {
  /** Undefined once it has been altered: it then holds its entries itself. */
  #log: Log | undefined
  readonly #count: number

  /** `added` has none of `base`'s keys. */
  constructor(base: Dict, added: Dict) {
    super()
    const shared = base instanceof GrownDict && base.#log?.entries.length === base.size ? base.#log : undefined
    const log: Log = shared ?? { entries: [], places: new Map() }
    for (const part of shared ? [added] : [base, added])
      for (const entry of part) log.places.set(entry[0], log.entries.push(entry) - 1)
    this.#log = log
    this.#count = log.entries.length
  }

  override get size(): number {
    return this.#log ? this.#count : super.size
  }

  override has(key: Key): boolean {
    return this.#log ? (this.#log.places.get(key) ?? Infinity) < this.#count : super.has(key)
  }

  override get(key: Key): Value | undefined {
    if (!this.#log) return super.get(key)
    const place = this.#log.places.get(key) ?? Infinity
    return place < this.#count ? this.#log.entries[place]?.[1] : undefined
  }

  override entries(): MapIterator<[Key, Value]> {
    return this.#log ? this.#each(this.#log, ([key, value]): [Key, Value] => [key, value]) : super.entries()
  }

  override keys(): MapIterator<Key> {
    return this.#log ? this.#each(this.#log, entry => entry[0]) : super.keys()
  }

  override values(): MapIterator<Value> {
    return this.#log ? this.#each(this.#log, entry => entry[1]) : super.values()
  }

  override [Symbol.iterator](): MapIterator<[Key, Value]> {
    return this.entries()
  }

  override forEach(visit: (value: Value, key: Key, dict: Dict) => void): void {
    for (const [key, value] of this) visit(value, key, this)
  }

  override set(key: Key, value: Value): this {
    this.#detach()
    return super.set(key, value)
  }

  override delete(key: Key): boolean {
    this.#detach()
    return super.delete(key)
  }

  override clear(): void {
    this.#detach()
    super.clear()
  }

  #each<T>(log: Log, part: (entry: [Key, Value]) => T): MapIterator<T> {
    return log.entries.slice(0, this.#count).map(part).values()
  }

  #detach(): void {
    for (const [key, value] of this.#log ? this : []) super.set(key, value)
    this.#log = undefined
  }
}
