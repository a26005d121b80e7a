import { asDict } from '../../templating/convert.js'
import type { Templar } from '../../templating/templar.js'
import { toText } from '../../values/text.js'
import { OMIT, dictOf, isDict, isLazy, type Dict, type Value } from '../../values/value.js'
import { specErrors } from './check-spec.js'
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
    provided_arguments: { type: 'value', description: 'Values to check in place of the variables.' },
    validate_args_context: {
      type: 'value',
      default: {},
      description: 'What is being checked; repeated in the result.',
    },
  },
  unrendered: ['argument_spec'],
  examples: '- validate_argument_spec:\n    argument_spec: {replicas: {type: int, required: true}}',

  async run(args, { templar, context }) {
    const written = args.argument_spec
    const options = asDict(isDict(written) ? await renderSpec(written, templar) : await templar.resolve(written))
    const given: Dict = new Map(asDict(args.provided_arguments ?? new Map()))
    for (const name of options.keys()) {
      const variable = given.has(name) ? undefined : templar.variables.get(String(name))
      const value = variable === undefined ? OMIT : await templar.resolve(variable)
      if (value !== OMIT) given.set(name, value)
    }
    const errors = specErrors(options, given, value => context.markSecret(toText(value)))
    const repeated = { validate_args_context: args.validate_args_context }
    if (errors.length === 0) return dictOf({ msg: 'The arg spec validation passed', ...repeated })
    const msg = `Validation of arguments failed:\n${errors.join('\n')}`
    return dictOf({ failed: true, msg, argument_errors: errors, argument_spec_data: options, ...repeated })
  },
})

/** Descriptions and defaults often show templates that are not meant to be rendered, and these stay as written. */
async function renderSpec(value: Value, templar: Templar, isProse = false): Promise<Value> {
  if (isLazy(value)) return isProse ? toText(value) : templar.resolve(value).catch(() => toText(value))
  if (Array.isArray(value)) return Promise.all(value.map(item => renderSpec(item, templar, isProse)))
  if (!isDict(value)) return value
  const rendered: Dict = new Map()
  for (const [key, member] of value)
    rendered.set(key, await renderSpec(member, templar, key === 'description' && !isDict(member)))
  return rendered
}
