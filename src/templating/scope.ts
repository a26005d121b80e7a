import { InputError } from '../values/input-error.js'
import { bounded } from '../values/size.js'
import { Opaque, type Dict, type Value } from '../values/value.js'
import { iterate } from './convert.js'
import type { Assignee } from './syntax/tree.js'

/** What `namespace()` makes, and what an imported template is. */
export class Namespace extends Opaque {
  readonly typeName = 'Namespace'

  constructor(readonly members: Dict) {
    super()
  }

  override attribute(name: string): Value | undefined {
    return this.members.get(name)
  }
}

/** The names that a template sets for itself. They hide variables, and are never seen by a variable's own template. */
export class Scope {
  readonly own = new Map<string, Value>()

  constructor(
    private readonly parent?: Scope,
    /** False in a template that was imported without context. */
    readonly seesVariables: boolean = parent?.seesVariables ?? true,
  ) {}

  find(name: string): Value | undefined {
    const value = this.own.get(name)
    return value === undefined ? this.parent?.find(name) : value
  }

  assign(target: Assignee, value: Value): this {
    if (Array.isArray(target)) {
      const items = iterate(value)
      if (items.length !== target.length)
        throw new InputError(`Cannot unpack ${items.length} values into ${target.length} names.`)
      target.forEach((each, n) => this.assign(each, items[n] ?? null))
    } else if (target.attribute === undefined) {
      this.own.set(target.name, value)
    } else {
      const namespace = this.find(target.name)
      if (!(namespace instanceof Namespace)) {
        throw new InputError(
          `Cannot set ${target.name}.${target.attribute}: only a namespace() takes that. Use the combine filter.`,
        )
      }
      namespace.members.set(target.attribute, bounded(value))
    }
    return this
  }
}
