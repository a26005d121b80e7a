import { yieldToEventLoop } from '../machine/yield.js'
import { InputError } from '../values/input-error.js'
import { LIMITS, LimitError, asLimitError } from '../values/limits.js'
import { isContainer, sizeOf } from '../values/size.js'
import { Computed, Template, Undefined, UndefinedError, isDict, isLazy } from '../values/value.js'
import type { Dict, Lazy, Value } from '../values/value.js'
import { after, type Awaitable } from './awaitable.js'
import type { Evaluator, FileOptions, Host, TemplateFile, Variables } from './engine.js'
import { evaluate } from './evaluate.js'
import { legacyText, legacyValue } from './legacy.js'
import { findCallable, invoke, unknownCallable, type Kind } from './library.js'
import { finalize, withFinalNewlines } from './output.js'
import { parseLocated, renderTemplate } from './render.js'
import { Rendering } from './rendering.js'
import { Scope } from './scope.js'
import { parseBare, parseInline } from './syntax/parse.js'

/** The state of one top-level render, shared with the variables that it renders in turn. */
interface Trail {
  /** The template that led here. */
  active?: { lazy: Lazy | TemplateFile; variables: Variables }
  parent?: Trail
  depth: number
  work: { steps: number }
  /** Members of lists and mappings already rendered: one that refers to its own container would otherwise repeat them all. */
  members: Map<Lazy, Value>
}

/** Renders templates against one set of variables. */
export class Templar implements Evaluator {
  constructor(
    readonly variables: Variables,
    readonly host: Host,
    private readonly trail?: Trail,
  ) {}

  with(extra: Dict): Templar {
    const { variables } = this
    return this.over({
      get: name => (extra.has(name) ? extra.get(name) : variables.get(name)),
      names: () => [...Array.from(extra.keys(), String), ...variables.names()],
    })
  }

  over(variables: Variables): Templar {
    return new Templar(variables, this.host, this.trail && { ...this.trail, members: new Map() })
  }

  /** The same variables, with other lookups or another signal. */
  in(host: Host): Templar {
    return new Templar(this.variables, host, this.trail)
  }

  async resolve(value: Value): Promise<Value> {
    if (value instanceof Template)
      return this.located(value, async () => finalize(await this.enter(value).renderInline(value), this.host.legacy))
    if (value instanceof Computed) return this.resolve(await this.force(value))
    // In order, and each as its own render: a lookup runs again wherever it is named.
    const resolved = holdsLazy(value) ? await mapMembers(value, member => this.resolve(member)) : value
    return finalize(resolved, this.host.legacy)
  }

  async deep(value: Value): Promise<Value> {
    if (isLazy(value)) return this.deep(await this.force(value))
    if (!holdsLazy(value)) return value
    return mapMembers(value, async member => {
      if (!isLazy(member)) return this.deep(member)
      const rendered = this.trail?.members.get(member) ?? (await this.deep(member).catch(putOff))
      if (!(rendered instanceof Undefined)) this.trail?.members.set(member, rendered)
      return rendered
    })
  }

  /** One variable's own value. What it holds may still be lazy. */
  async force(lazy: Lazy): Promise<Value> {
    try {
      const inner: Templar = this.enter(lazy)
      if (lazy instanceof Template) return await this.located(lazy, () => inner.renderInline(lazy))
      const value = await lazy.compute(inner)
      return isLazy(value) ? await inner.force(value) : value
    } catch (error) {
      if (error instanceof UndefinedError) return new Undefined(error.message, undefined, error.location)
      throw error
    }
  }

  /** An expression with no braces around it. The result may be undefined. */
  evaluate(source: Template): Promise<Value> {
    return this.located(source, () => {
      const parsed = parseBare(source.text)
      return evaluate(parsed.expression, new Scope(), new Rendering(this.enter(source), parsed, this.host, true))
    })
  }

  async renderFile(file: TemplateFile, options: FileOptions): Promise<Value> {
    const parsed = parseLocated(file, options.syntax)
    const value = await renderTemplate(parsed.body, new Scope(), new Rendering(this.enter(file), parsed, options), file)
    const { printsValues, textResults } = this.host
    if (printsValues && options.readsBack) return finalize(legacyValue(value, file.text, textResults), true)
    return finalize(
      withFinalNewlines(printsValues ? legacyText(value) : value, file.text, options.syntax?.newline_sequence),
      true,
    )
  }

  apply(kind: Kind, name: string, args: Value[], kwargs: Dict = new Map()): Awaitable<Value> {
    // `map` and `select` come here for each item of a list.
    const found =
      this.yieldToEventLoop()?.then(() => findCallable(this.host, kind, name)) ?? findCallable(this.host, kind, name)
    return after(found, callable => {
      if (!callable) throw unknownCallable(kind, name)
      return invoke(callable, `The ${kind} '${name}'`, { args, kwargs, engine: this })
    })
  }

  /** Lets an interruption or a task's `timeout` be noticed. Only a template that has run for a while is stopped by one. */
  yieldToEventLoop(): Promise<void> | undefined {
    return yieldToEventLoop()?.then(() => this.host.signal?.throwIfAborted())
  }

  /** Counts turns of loops and calls, so that no template runs for ever. */
  spend(steps: number): void {
    if (this.trail && (this.trail.work.steps += steps) > LIMITS.items) {
      throw new LimitError(`The template takes more than ${LIMITS.items} loop turns and calls.`)
    }
  }

  private async renderInline(template: Template): Promise<Value> {
    const { text } = template
    const parsed = parseInline(text)
    const value = await renderTemplate(parsed.body, new Scope(), new Rendering(this, parsed))
    this.host.onRendered?.(template, value)
    return this.host.printsValues ? legacyValue(value, text, this.host.textResults) : withFinalNewlines(value, text)
  }

  private enter(lazy: Lazy | TemplateFile): Templar {
    const { trail: parent, variables } = this
    for (let step = parent; step; step = step.parent) {
      if (step.active?.lazy === lazy && step.active.variables === variables) {
        throw new InputError('Recursive loop detected: a variable is defined in terms of itself.')
      }
    }
    const depth = (parent?.depth ?? 0) + 1
    if (depth > LIMITS.templateDepth)
      throw new LimitError(`Variables or templates refer to one another more than ${LIMITS.templateDepth} deep.`)
    this.spend(lazy instanceof Computed ? 1 : 2)
    const { work = { steps: 0 }, members = new Map<Lazy, Value>() } = parent ?? {}
    return new Templar(variables, this.host, { active: { lazy, variables }, parent, depth, work, members })
  }

  private async located(source: Template, run: () => Awaitable<Value>): Promise<Value> {
    try {
      return await run()
    } catch (thrown) {
      const error = asLimitError(thrown)
      if (error instanceof InputError) error.location ??= source.location
      throw error
    }
  }
}

/** A broken member fails only if it is used, as in Ansible. */
function putOff(error: unknown): Undefined {
  if (error instanceof LimitError || !(error instanceof InputError)) throw error
  return new Undefined(error.message, error)
}

const holdsLazy = (value: Value): value is Value[] | Dict => isContainer(value) && sizeOf(value).holdsLazy

async function mapMembers(container: Value[] | Dict, convert: (member: Value) => Promise<Value>): Promise<Value> {
  const converted: Dict = new Map()
  for (const [key, member] of container.entries())
    converted.set(key, typeof member === 'object' ? await convert(member) : member)
  return isDict(container) ? converted : [...converted.values()]
}
