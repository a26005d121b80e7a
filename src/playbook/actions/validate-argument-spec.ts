import { UsageError, checkArguments } from '../../module/check-arguments.js'
import { COERCIONS } from '../../module/coerce.js'
import type { ArgumentSchema, ArgumentSpec } from '../../module/schema.js'
import { asDict } from '../../templating/convert.js'
import { messageOf } from '../../values/input-error.js'
import { fromJson, toJson } from '../../values/json.js'
import { dictOf, isDict, type Dict, type Value } from '../../values/value.js'
import { defineAction } from './define.js'

export const validateArgumentSpec = defineAction({
  name: 'validate_argument_spec',
  summary: 'Check variables against a specification, as for a role with argument_specs',
  arguments: {
    argument_spec: {
      type: 'value',
      required: true,
      description: 'For each variable: type, required, choices, elements, options.',
    },
    provided_arguments: { type: 'dict', description: 'Values to check in place of the variables.' },
    validate_args_context: { type: 'dict', default: {}, description: 'What is being checked; repeated in the result.' },
  },
  unrendered: ['argument_spec'],
  examples: '- validate_argument_spec:\n    argument_spec: {replicas: {type: int, required: true}}',

  async run(args, { templar, context }) {
    // Descriptions often show templates that are not meant to be rendered.
    const written = args.argument_spec
    const schema = schemaOf(asDict(isDict(written) ? written : await templar.resolve(written)))
    const errors: string[] = []
    for (const [name, spec] of Object.entries(schema)) {
      const provided = args.provided_arguments?.[name]
      const value = await templar.resolve(
        provided === undefined ? (templar.variables.get(name) ?? null) : fromJson(provided),
      )
      try {
        checkArguments(
          { name: 'validate_argument_spec', arguments: { [name]: spec } },
          new Map([[name, value]]),
          context,
        )
      } catch (error) {
        errors.push(error instanceof UsageError ? error.problem : messageOf(error))
      }
    }
    const strays = Object.keys(args.provided_arguments ?? {}).filter(name => !Object.hasOwn(schema, name))
    if (strays.length)
      errors.push(`${strays.join(', ')}. Supported parameters include: ${Object.keys(schema).sort().join(', ')}.`)
    const repeated = { validate_args_context: fromJson(args.validate_args_context) }
    if (errors.length === 0) return dictOf({ msg: 'The arg spec validation passed', ...repeated })
    return dictOf({
      failed: true,
      msg: `Validation of arguments failed:\n${errors.join('\n')}`,
      argument_errors: errors,
      ...repeated,
    })
  },
})

function schemaOf(options: Dict): ArgumentSchema {
  const typeOf = (name: Value): ArgumentSpec['type'] =>
    typeof name === 'string' && Object.hasOwn(COERCIONS, name) ? (name as ArgumentSpec['type']) : 'raw'
  const specOf = (option: Dict): ArgumentSpec => {
    const [choices, elements, inner] = ['choices', 'elements', 'options'].map(key => option.get(key))
    const type = typeOf(option.get('type') ?? 'str')
    return {
      type,
      description: '',
      required: option.get('required') === true || undefined,
      secret: option.get('no_log') === true || undefined,
      choices: Array.isArray(choices) ? (toJson(choices) as string[]) : undefined,
      elements: elements || (type === 'list' && choices) ? typeOf(elements ?? null) : undefined,
      options: isDict(inner) ? schemaOf(inner) : undefined,
    }
  }
  return Object.fromEntries(
    Array.from(options, ([name, option]) => [String(name), specOf(asDict(option ?? new Map()))]),
  )
}
