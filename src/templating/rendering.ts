import { LIMITS, LimitError } from '../values/limits.js'
import { suggest } from '../values/suggest.js'
import { Undefined, isLazy, type Value } from '../values/value.js'
import { after, type Awaitable } from './awaitable.js'
import type { Evaluator, FileOptions } from './engine.js'
import { putOff } from './errors.js'
import { GLOBALS } from './globals.js'
import { ownCopy, withOwnTemplates } from './lazy.js'
import type { Statement, Usage } from './syntax/tree.js'

/** A call takes about as long as this many turns of a loop. */
const TURNS_PER_CALL = 4

/** The state of one template while it runs. */
export class Rendering {
  /** Each block's bodies, from the template that extends to the one extended. */
  readonly blocks = new Map<string, Statement[][]>()
  private readonly read = new Map<string, Value>()
  private readonly copies = new Map<string, Value>()
  private depth = 0

  constructor(
    readonly templar: Evaluator,
    private readonly usage: Usage,
    readonly files: FileOptions = templar.host,
    /** A condition's quoted strings may hold templates of their own. */
    readonly expandsConstants = false,
  ) {}

  /** One that may alter the variable gets a copy, so that the change ends with the template. */
  variable(name: string, seesVariables: boolean): Awaitable<Value> {
    if (!seesVariables || !this.usage.mutates) return this.original(name, seesVariables)
    if (this.copies.has(name)) return this.copies.get(name) ?? null
    return after(this.original(name, true), async value => {
      const own = await ownCopy(value, this.templar)
      this.copies.set(name, own)
      return own
    })
  }

  /** Whether reading the variable would copy it, and so render all that it holds. */
  wouldCopy(name: string): boolean {
    return this.usage.mutates && !this.copies.has(name)
  }

  /** Read once for the template. */
  original(name: string, seesVariables: boolean): Awaitable<Value> {
    let value = seesVariables ? this.read.get(name) : undefined
    if (value !== undefined) return value
    value = seesVariables ? this.templar.variables.get(name) : undefined
    if (value === undefined) return GLOBALS.get(name) ?? this.unknown(name)
    const onError = this.templar.host.legacy ? undefined : putOff
    return after(isLazy(value) ? this.templar.force(value).then(withOwnTemplates, onError) : value, found => {
      this.read.set(name, found)
      return found
    })
  }

  /** Runs a macro or another template. */
  async inside<T>(run: () => Promise<T>): Promise<T> {
    if (++this.depth > LIMITS.templateDepth)
      throw new LimitError(`Macros or included templates nest more than ${LIMITS.templateDepth} deep.`)
    this.templar.spend(TURNS_PER_CALL)
    try {
      await this.templar.yieldToEventLoop()
      return await run()
    } finally {
      this.depth--
    }
  }

  private unknown(name: string): Undefined {
    return new Undefined(() => {
      const advice = suggest(name, this.templar.variables.names())
      return `'${name}' is undefined${advice && `.${advice}`}`
    })
  }
}
