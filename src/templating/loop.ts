import { Undefined, type Value } from '../values/value.js'
import type { Awaitable } from './awaitable.js'
import { builtin } from './callable.js'
import { iterate } from './convert.js'
import { Callable, type Call } from './engine.js'
import { equal } from './python/compare.js'

/** The `loop` of a `for`. Calling it runs a recursive loop on other items. */
export class Loop extends Callable {
  override readonly typeName = 'macro'
  position = 0
  private lastSeen: Value | undefined

  constructor(
    private readonly items: Value[],
    private readonly level: number,
    recurse: (call: Call) => Awaitable<Value>,
  ) {
    super(recurse, false, 0)
  }

  override attribute(name: string): Value | undefined {
    const { position, items } = this
    const neighbour = (at: number, side: string): Value =>
      at in items ? (items[at] ?? null) : new Undefined(`there is no ${side} item`)
    switch (name) {
      case 'index':
        return position + 1
      case 'index0':
        return position
      case 'revindex':
        return items.length - position
      case 'revindex0':
        return items.length - position - 1
      case 'first':
        return position === 0
      case 'last':
        return position === items.length - 1
      case 'length':
        return items.length
      case 'depth':
        return this.level + 1
      case 'depth0':
        return this.level
      case 'previtem':
        return neighbour(position - 1, 'previous')
      case 'nextitem':
        return neighbour(position + 1, 'next')
      case 'cycle':
        return builtin('*choices', choices => iterate(choices)[position % iterate(choices).length] ?? null)
      case 'changed':
        return builtin('*values', values => {
          const changed = this.lastSeen === undefined || !equal(this.lastSeen, values)
          this.lastSeen = values
          return changed
        })
      default:
        return undefined
    }
  }
}
