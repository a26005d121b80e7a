import { yieldToEventLoop } from '../machine/yield.js'
import { InputError, type Location } from '../values/input-error.js'
import { LIMITS, LimitError, asLimitError } from '../values/limits.js'
import { Computed, Encrypted, Template, Undefined, UndefinedError, isLazy } from '../values/value.js'
import type { Dict, Lazy, Value } from '../values/value.js'
import { after, type Awaitable } from './awaitable.js'
import type { Evaluator, FileOptions, Host, TemplateFile, Variables } from './engine.js'
import { SealedError, putOff } from './errors.js'
import { evaluate } from './evaluate.js'
import { holdsLazy, mapMembers } from './lazy.js'
import { hintAtLegacy, notePrinted } from './legacy-hint.js'
import { ANSWERS_FOR_UNDEFINED, legacyText, legacyValue } from './legacy.js'
import { findCallable, invoke, shortName, unknownCallable, type Kind } from './library.js'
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
  /** The members that the running template has read. */
  private read: Map<Lazy, Value> | undefined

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

  get location(): Location | undefined {
    const running = this.trail?.active?.lazy
    return running instanceof Template ? running.location : undefined
  }

  /** Runs `work`. If it fails where --legacy-templating would let it pass, the error says so. */
  hinting<T>(work: (templar: Templar) => Promise<T>): Promise<T> {
    if (this.trail || this.host.legacy) return work(this)
    return work(this).catch((error: unknown) =>
      hintAtLegacy(error, this, (variables, host) => work(new Templar(variables, host))),
    )
  }

  async resolve(value: Value): Promise<Value> {
    if (value instanceof Template) return this.hinting(templar => Templar.resolveInline(templar, value))
    if (value instanceof Computed) return this.resolve(await this.force(value))
    // In order, and each as its own render: a lookup runs again wherever it is named.
    const resolved = holdsLazy(value) ? await mapMembers(value, member => this.resolve(member)) : value
    return finalize(resolved, this.host.legacy)
  }

  async deep(value: Value): Promise<Value> {
    if (isLazy(value)) return this.within(value, await this.force(value))
    if (!holdsLazy(value)) return value
    return mapMembers(value, async member => {
      if (!isLazy(member)) return this.deep(member)
      const known = this.read?.has(member) ? undefined : this.trail?.members.get(member)
      const rendered = known ?? (await this.within(member, await this.member(member)).catch(putOff))
      if (rendered instanceof Undefined) return rendered
      this.trail?.members.set(member, rendered)
      this.read?.set(member, rendered)
      return rendered
    })
  }

  async member(lazy: Lazy): Promise<Value> {
    const read = this.trail && (this.read ??= new Map<Lazy, Value>())
    if (read?.has(lazy)) return read.get(lazy) ?? null
    const value = await this.force(lazy).catch(putOff)
    read?.set(lazy, value)
    return value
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
      throw lazy instanceof Encrypted && error instanceof InputError ? new SealedError(error, lazy.ciphertext) : error
    }
  }

  /** An expression with no braces around it. The result may be undefined. */
  evaluate(source: Template): Promise<Value> {
    return this.located(source, () => {
      const parsed = parseBare(source.text)
      return evaluate(parsed.expression, new Scope(), new Rendering(this.enter(source), parsed, this.host, true))
    })
  }

  renderFile(file: TemplateFile, options: FileOptions): Promise<Value> {
    return this.hinting(async outer => {
      const inner = outer.enter(file)
      const parsed = parseLocated(file, options.syntax)
      const printed = await renderTemplate(parsed.body, new Scope(), new Rendering(inner, parsed, options), file)
      const value = await inner.deep(printed)
      const { printsValues, textResults } = inner.host
      if (printsValues && options.readsBack) return finalize(legacyValue(value, file.text, textResults), true)
      const text = withFinalNewlines(
        printsValues ? legacyText(value) : value,
        file.text,
        options.syntax?.newline_sequence,
      )
      if (options.readsBack) notePrinted(inner.host, text, file)
      return finalize(text, true)
    })
  }

  apply(kind: Kind, name: string, args: Value[], kwargs: Dict = new Map()): Awaitable<Value> {
    const answer = this.host.legacy && kind === 'test' ? ANSWERS_FOR_UNDEFINED.get(shortName(name)) : undefined
    if (answer !== undefined && args.some(isLazy))
      return this.deep(args).then(rendered => this.apply(kind, name, rendered as Value[], kwargs))
    if (answer !== undefined && args.some(each => each instanceof Undefined && !each.error)) return answer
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

  private static resolveInline(outer: Templar, template: Template): Promise<Value> {
    return outer.located(template, async () => {
      const inner = outer.enter(template)
      const own = await inner.renderInline(template)
      return finalize(holdsLazy(own) ? await inner.deep(own) : own, outer.host.legacy)
    })
  }

  private async renderInline(template: Template): Promise<Value> {
    const { text } = template
    const parsed = parseInline(text)
    let value = await renderTemplate(parsed.body, new Scope(), new Rendering(this, parsed))
    if (this.host.isVaulted?.(template.original ?? template)) this.host.markSecret?.((value = await this.deep(value)))
    notePrinted(this.host, value, template)
    return this.host.printsValues ? legacyValue(value, text, this.host.textResults) : withFinalNewlines(value, text)
  }

  /** Renders what `lazy` gave as part of `lazy`, so that a value which holds itself is noticed. */
  private async within(lazy: Lazy, value: Value): Promise<Value> {
    return holdsLazy(value) ? this.enter(lazy).deep(value) : value
  }

  private enter(given: Lazy | TemplateFile): Templar {
    const lazy = (given instanceof Template && given.original) || given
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
