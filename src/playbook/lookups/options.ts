import { checkArguments } from '../../module/check-arguments.js'
import type { ArgumentSchema, ArgumentSpec, Arguments } from '../../module/schema.js'
import type { Engine } from '../../templating/engine.js'
import { InputError } from '../../values/input-error.js'
import { suggest } from '../../values/suggest.js'
import type { Dict } from '../../values/value.js'
import { splitWords } from '../load/key-value.js'
import type { LookupContext } from './define.js'

export type OptionSchema = Readonly<Record<string, Omit<ArgumentSpec, 'description'>>>
export type Options<Schema extends OptionSchema> = Arguments<{
  [Name in keyof Schema]: Schema[Name] & { description: string }
}>

const namesIn = (schema: OptionSchema): string[] =>
  Object.entries(schema).flatMap(([name, spec]) => [name, ...(spec.aliases ?? [])])

/** Checks a lookup's options. Ansible ignores an unknown one, so that is only a warning. */
export function readOptions<const Schema extends OptionSchema>(
  name: string,
  schema: Schema,
  given: Dict,
  context: LookupContext,
  engine: Engine,
): Options<Schema> {
  const names = namesIn(schema)
  const known: Dict = new Map()
  for (const [key, value] of given) {
    if (names.includes(String(key))) known.set(key, value)
    else engine.host.warn(`The lookup '${name}' has no option '${key}'.${suggest(String(key), names)}`)
  }
  const signature = { name, arguments: schema as unknown as ArgumentSchema }
  return checkArguments(signature, known, context) as Options<Schema>
}

/** Splits a term such as `/dev/null length=8` into its subject and its options, which are laid over `given`. */
export function splitTerm(term: string, schema: OptionSchema, given: Dict): { subject: string; options: Dict } {
  const names = namesIn(schema)
  const options = new Map(given)
  const rest: string[] = []
  for (const { text, key, value = '' } of splitWords(term)) {
    if (key === undefined) rest.push(text)
    else if (names.includes(key)) options.set(key, value)
    else throw new InputError(`'${key}' is not a valid option. It takes ${names.join(', ')}.`)
  }
  return { subject: rest.join(' '), options }
}
