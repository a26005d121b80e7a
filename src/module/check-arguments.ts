import { InputError } from '../values/input-error.js'
import { fromJson, toJson, type Json } from '../values/json.js'
import { suggest } from '../values/suggest.js'
import { parseBoolean, repr, toText } from '../values/text.js'
import { typeName, type Dict, type Value } from '../values/value.js'
import { COERCIONS, TYPE_WORDS, asDict, asList } from './coerce.js'
import { UnsupportedError } from './failure.js'
import type { ArgumentSchema, ArgumentSpec, Arguments, Signature } from './schema.js'

export interface CheckContext {
  env: NodeJS.ProcessEnv
  markSecret(text: string): void
}

/** Its message points to the module's page. `problem` is the message without that. */
export class UsageError extends InputError {
  constructor(
    readonly problem: string,
    argumentPath: string,
  ) {
    super(`${problem}. See 'trueup doc ${argumentPath.split('.')[0]}'.`)
  }
}

/** Checks and converts what a task gave, and fills in the defaults. A null counts as not given. */
export function checkArguments<Schema extends ArgumentSchema>(
  signature: Signature<Schema>,
  given: Dict,
  context: CheckContext,
): Arguments<Schema> {
  const values = byCanonicalName(signature, given)
  for (const group of signature.exclusive ?? []) {
    const present = group.filter(name => values.has(name))
    if (present.length > 1)
      throw new InputError(`parameters are mutually exclusive: ${present.join(', ')}. Give only one.`)
  }
  for (const group of signature.requiredOneOf ?? []) {
    if (!group.some(name => values.has(name)))
      throw new InputError(`One of the following is required: ${group.join(', ')}.`)
  }
  const specs = Object.entries(signature.arguments)
  const missing = specs.filter(([name, spec]) => spec.required && !values.has(name)).map(([name]) => name)
  if (missing.length) throw new UsageError(`missing required arguments: ${missing.join(', ')}`, signature.name)

  const checked: Record<string, unknown> = {}
  for (const [name, spec] of specs) {
    const value = values.has(name)
      ? values.get(name)
      : spec.default === undefined
        ? undefined
        : fromJson(spec.default as Json)
    if (value !== undefined) checked[name] = checkValue(`${signature.name}.${name}`, spec, value, context)
    const refusal = checked[name] ? spec.refusal?.() : undefined
    if (refusal) throw new UnsupportedError(refusal)
  }
  return checked as Arguments<Schema>
}

/** Refuses a name that the module does not have, whatever the values. */
export const checkArgumentNames = (signature: Signature, given: Dict): void => void byCanonicalName(signature, given)

export function givenArgument(signature: Signature, given: Dict, name: string): Json | undefined {
  const value = byCanonicalName(signature, given).get(name)
  if (value !== undefined) return toJson(value)
  return [...given.keys()].some(key => canonicalName(signature.arguments, String(key)) === name) ? null : undefined
}

export const canonicalName = (schema: ArgumentSchema, spelling: string): string | undefined =>
  Object.hasOwn(schema, spelling)
    ? spelling
    : Object.keys(schema).find(each => schema[each]?.aliases?.includes(spelling))

function byCanonicalName(
  { name: owner, arguments: schema }: { name: string; arguments: ArgumentSchema },
  given: Dict,
): Map<string, Value> {
  const values = new Map<string, Value>()
  for (const [key, value] of given) {
    const spelling = String(key)
    const name = canonicalName(schema, spelling)
    if (!name) {
      const known = Object.entries(schema).flatMap(([each, spec]) => [each, ...(spec.aliases ?? [])])
      const problem = `Unsupported parameters for (${owner}) module: ${spelling}`
      const advice = misplaced(owner, spelling) || suggest(spelling, known)
      throw advice ? new InputError(`${problem}.${advice}`) : new UsageError(problem, owner)
    }
    if (value !== null || schema[name]?.type === 'value') values.set(name, value)
  }
  return values
}

/** kubernetes.core's other modules take `definition` and `src`, so `template` is an easy slip. */
const misplaced = (owner: string, argument: string): string =>
  argument === 'template' && /^k8s_\w+$/.test(owner)
    ? " It is only a supported parameter for k8s. Render the file with lookup('template', …)."
    : ''

function checkValue(name: string, spec: ArgumentSpec, value: Value, context: CheckContext): unknown {
  const wrongType = (wanted: string): InputError => {
    // A long value is not cut short, since half a secret would not be recognised.
    const isShown = !spec.secret && typeof value !== 'object' && repr(value).length <= 80
    const shown = isShown ? repr(value) : `a ${typeName(value)}`
    return new InputError(`The argument '${name.slice(name.indexOf('.') + 1)}' must be ${wanted}, but it is ${shown}.`)
  }
  if (spec.secret) context.markSecret(toText(value))

  if (spec.type === 'list' && spec.elements) {
    const items = asList(value)
    if (!items) throw wrongType(TYPE_WORDS.list)
    const itemSpec = { ...spec, type: spec.elements, elements: undefined }
    return items.map(item => checkValue(name, itemSpec, item, context))
  }
  if (spec.options) {
    const dict = asDict(value)
    if (!dict) throw wrongType(TYPE_WORDS.dict)
    return checkArguments({ name, arguments: spec.options }, dict, context)
  }
  const converted = COERCIONS[spec.type](value, context.env)
  if (converted === undefined) throw wrongType(TYPE_WORDS[spec.type])
  if (!spec.choices || spec.choices.some(choice => choice === converted)) return converted

  // YAML turns a bare `yes` or `no` into a boolean, though the choice is a word.
  const truth = parseBoolean(value)
  const choice = spec.choices.find(each => truth !== undefined && parseBoolean(each) === truth)
  if (choice === undefined) throw wrongType(`one of ${spec.choices.join(', ')}`)
  return choice
}
