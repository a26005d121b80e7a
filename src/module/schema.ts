import type { Json, JsonObject } from '../values/json.js'
import type { Value } from '../values/value.js'

/** What each type of argument is, once checked. */
interface ArgumentTypes {
  str: string
  /** Text with `~` and `$VARIABLES` expanded. */
  path: string
  bool: boolean
  int: number
  float: number
  list: Json[]
  dict: JsonObject
  /** A mapping whose values become text: scalars as they were written, lists and mappings as JSON. */
  strings: Record<string, string>
  raw: Json
  /** Left in the value model, where 1.0 is not 1 and keys keep their order. */
  value: Value
  /** Template files, which the executor has rendered: a module has no variables to do that with. */
  templates: RenderedTemplate[]
}

export interface RenderedTemplate {
  file: string
  /** Text; or the value, if the template prints just one; or null, if it prints nothing. */
  content: Json
}

export interface ArgumentSpec {
  type: keyof ArgumentTypes
  description: string
  required?: true
  default?: Json | readonly Json[]
  choices?: readonly (string | number | boolean)[]
  aliases?: readonly string[]
  /** The type of a list's items. */
  elements?: keyof ArgumentTypes
  /** The keys of a `dict`, or of each `dict` in a list. */
  options?: ArgumentSchema
  /** Masked wherever it would be shown. */
  secret?: true
  /** Only Ansible's module can honour it: this gives the message for a value that is not false, or none to ignore it. */
  refusal?: () => string | undefined
}

export type ArgumentSchema = Readonly<Record<string, ArgumentSpec>>

type Single<Spec, Type extends keyof ArgumentTypes> = Spec extends { options: infer Options extends ArgumentSchema }
  ? Arguments<Options>
  : Spec extends { choices: readonly (infer Choice)[] }
    ? Choice
    : ArgumentTypes[Type]

type TypeOf<Spec extends ArgumentSpec> = Spec extends { elements: infer Element extends keyof ArgumentTypes }
  ? Single<Spec, Element>[]
  : Single<Spec, Spec['type']>

/** The checked arguments that a schema gives to `run`. */
export type Arguments<Schema extends ArgumentSchema> = {
  [Name in keyof Schema]: Schema[Name] extends { required: true } | { default: Json | readonly Json[] }
    ? TypeOf<Schema[Name]>
    : TypeOf<Schema[Name]> | undefined
}

/** A schema, with the rules that span its arguments. */
export interface Signature<Schema extends ArgumentSchema = ArgumentSchema> {
  name: string
  arguments: Schema
  /** At most one of each group may be given. */
  exclusive?: readonly (readonly NoInfer<keyof Schema & string>[])[]
  /** At least one of each group must be given. */
  requiredOneOf?: readonly (readonly NoInfer<keyof Schema & string>[])[]
}
