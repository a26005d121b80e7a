import type { Unknowns } from '../values/unknowns.js'
import type { Location } from '../values/input-error.js'
import { Opaque, type Dict, type Lazy, type Value, type Template } from '../values/value.js'
import type { Awaitable } from './awaitable.js'
import type { SyntaxOptions } from './syntax/delimiters.js'

/** Variables as they were written: their values may still hold templates. */
export interface Variables {
  get(name: string): Value | undefined
  names(): Iterable<string>
}

export interface TemplateFile {
  file: string
  text: string
}

export interface FileOptions {
  syntax?: SyntaxOptions
  /** With `printsValues`: text that looks like a list, a mapping or a boolean becomes one, as an inline template's does. */
  readsBack?: boolean
  /** Finds what the file includes or imports. */
  load(name: string): TemplateFile | undefined
}

/** All that templating needs from outside. It does no I/O of its own. */
export interface Host {
  /** ansible-core 2.17's behaviour. */
  legacy: boolean
  /** The part of it that `jinja2_native` turns off: values pass through text. */
  printsValues?: boolean
  /** With `printsValues`: what `to_json` and the like have given, which stays text as it is handed on. */
  textResults?: Set<string>
  /** Any truthy value passes as a condition. */
  brokenConditionals: boolean
  /** The setting `jinja2_extensions`. */
  extensions?: string[]
  /** `{{ }}` inside a quoted string is never rendered: `allow_embedded_templates` is off. */
  keepsQuotedText?: boolean
  /** Stops a long template. */
  signal?: AbortSignal
  /** Whether this very text was written in a playbook or vars file. */
  isAuthored(text: string): boolean
  lookup(name: string, terms: Value[], options: Dict, engine: Engine): Promise<Value[]>
  /** Filters and tests that touch files, and the user's own. They come before the built-in ones. */
  plugin(kind: 'filter' | 'test', name: string): Awaitable<Callable | undefined>
  /** Finds what an inline template includes or imports. */
  load(name: string): TemplateFile | undefined
  warn(message: string): void
  /** Whether a template was written in a vault. What it gives is rendered whole, and handed to `markSecret`. */
  isVaulted?(template: Template): boolean
  markSecret?(value: Value): void
  /** In the forecast for a saved plan: collects the results that will be others in the real run. */
  unknowns?: Unknowns | undefined
  /** Without `legacy`: the latest texts that ansible-core 2.17 might have read back, each with its template. */
  printedTexts?: Map<string, string>
}

/** What filters, tests and lookups may ask of the templating that called them. */
export interface Engine {
  readonly host: Host
  readonly variables: Variables
  /** Where the inline template that is running was written. */
  readonly location: Location | undefined
  /** Renders a value's own template, and leaves those of its members. */
  force(lazy: Lazy): Promise<Value>
  /** As `force`, once for a member of a list or mapping. An error is put off until the value is used. */
  member(lazy: Lazy): Promise<Value>
  /** Renders every template in a value. What is undefined stays in place, to fail when it is used. */
  deep(value: Value): Promise<Value>
  /** Renders every template in a value, drops what is omitted, and fails on anything undefined. */
  resolve(value: Value): Promise<Value>
  renderFile(template: TemplateFile, options: FileOptions): Promise<Value>
  /** The same, with more variables, which take precedence. */
  with(variables: Dict): Engine
  /** Calls a filter or a test by name. */
  apply(kind: 'filter' | 'test', name: string, args: Value[], kwargs?: Dict): Awaitable<Value>
}

export interface Call {
  args: Value[]
  kwargs: Dict
  engine: Engine
}

/** What a running template asks of the `Templar` besides. */
export interface Evaluator extends Engine {
  over(variables: Variables): Evaluator
  yieldToEventLoop(): Promise<void> | undefined
  spend(steps: number): void
}

/** A filter, test, method, macro or global function. Nothing else can be called from a template. */
export class Callable extends Opaque {
  readonly typeName: string = 'function'

  constructor(
    readonly call: (call: Call) => Awaitable<Value>,
    /** Without this, an undefined argument makes the result undefined and the function is not called. */
    readonly takesUndefined = false,
    /** How many levels of its arguments' members it looks at. The rest may reach it unrendered. */
    readonly depth = Infinity,
  ) {
    super()
  }
}
