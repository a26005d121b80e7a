const REMOVED = Symbol('removed')
const NEIGHBOURS = 9

/**
 * A hash table laid out as CPython lays out a set of integers. Ansible's set filters return the table's order, which
 * for integers is the same on every run, so playbooks depend on it.
 */
export class IntegerSet {
  private slots: (number | typeof REMOVED | undefined)[] = Array.from({ length: 8 })
  private filled = 0
  size = 0

  constructor(items: number[] = []) {
    for (const item of items) this.add(item)
  }

  get items(): number[] {
    return this.slots.filter(slot => typeof slot === 'number')
  }

  has(item: number): boolean {
    return this.slots[this.slotOf(item)] === item
  }

  add(item: number): void {
    if (this.has(item)) return
    const slot = this.slotOf(item, true)
    if (this.slots[slot] === undefined) this.filled++
    this.slots[slot] = item
    this.size++
    if (this.isCrowded(0)) this.resize(this.size * (this.size > 50_000 ? 2 : 4))
  }

  remove(item: number): void {
    if (!this.has(item)) return
    this.slots[this.slotOf(item)] = REMOVED
    this.size--
  }

  merge(other: IntegerSet): this {
    if (other.size && this.isCrowded(other.size)) this.resize((this.size + other.size) * 2)
    if (this.filled === 0 && this.slots.length === other.slots.length) {
      this.slots = [...other.slots]
      this.filled = this.size = other.size
    } else for (const item of other.items) this.add(item)
    return this
  }

  private isCrowded(more: number): boolean {
    return (this.filled + more) * 5 >= (this.slots.length - 1) * 3
  }

  private resize(least: number): void {
    const { items } = this
    this.slots = Array.from({ length: Math.max(8, 2 ** (Math.floor(Math.log2(least)) + 1)) })
    for (const item of items) this.slots[this.slotOf(item)] = item
    this.filled = items.length
  }

  /** Where the item is, or else where it would go. */
  private slotOf(item: number, reusing = false): number {
    const mask = this.slots.length - 1
    let perturbation = BigInt.asUintN(64, BigInt(item === -1 ? -2 : item))
    let vacated: number | undefined
    for (let start = Number(perturbation & BigInt(mask)); ;) {
      for (let slot = start; slot <= (start + NEIGHBOURS <= mask ? start + NEIGHBOURS : start); slot++) {
        if (this.slots[slot] === item || this.slots[slot] === undefined) return vacated ?? slot
        if (reusing && this.slots[slot] === REMOVED) vacated = slot
      }
      perturbation >>= 5n
      start = Number((BigInt(start) * 5n + 1n + perturbation) & BigInt(mask))
    }
  }
}
