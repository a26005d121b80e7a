import type { ModuleContext } from '../../../module/define.js'
import { InputError } from '../../../values/input-error.js'
import { stringifyJson } from '../../../values/json.js'
import { suggest } from '../../../values/suggest.js'
import { generateValue } from './generate.js'
import type { OpenShiftTemplate, Parameter } from './template.js'

export interface ResolvedParameters {
  /** A value for every parameter. Those of `generated` are new. */
  values: Map<string, string>
  generated: Parameter[]
  /** Required, and left empty. */
  missing: Parameter[]
}

/** Gives each parameter its value: the given one, even if empty, else its default, else a generated one. */
export function resolveParameters(template: OpenShiftTemplate, given: ReadonlyMap<string, string>): ResolvedParameters {
  const declared = new Map(template.parameters.map(parameter => [parameter.name, parameter]))
  const unknown = [...given.keys()].filter(name => !declared.has(name))
  if (unknown[0] !== undefined) {
    const advice = suggest(unknown[0], declared.keys()) || ` It has: ${[...declared.keys()].join(', ') || 'none'}.`
    throw new InputError(`The template has no parameter ${unknown.join(', ')}.${advice}`)
  }
  const parameters = [...declared.values()]
  const generated = parameters.filter(({ name, value, generate }) => generate && !value && !given.has(name))
  const valueOf = (each: Parameter): string =>
    given.get(each.name) ?? (generated.includes(each) ? generateValue(each) : each.value)
  const values = new Map(parameters.map(each => [each.name, valueOf(each)]))
  return { values, generated, missing: parameters.filter(({ name, required }) => required && !values.get(name)) }
}

export function requireAll(missing: Parameter[], argument: string): void {
  const names = missing.map(parameter => parameter.name).join(', ')
  if (missing.length === 1) throw new InputError(`The parameter ${names} is required. Give it in '${argument}'.`)
  if (missing.length) throw new InputError(`The parameters ${names} are required. Give them in '${argument}'.`)
}

/** Has the run mask the values of the template's secret parameters. */
export function markSecrets(
  ctx: ModuleContext,
  template: OpenShiftTemplate,
  values: ReadonlyMap<string, string>,
): void {
  for (const { name } of secretParameters(template)) ctx.markSecret(values.get(name) ?? '')
}

const SECRET_NAME = /pass|pwd|secret|token|credential|private|key(?!s?_?name)/i

/** Parameters to keep out of sight: generated ones, those named like a credential, and those that fill a Secret. */
export function secretParameters({ objects, parameters }: OpenShiftTemplate): Parameter[] {
  const secrets = objects.filter(object => object.kind === 'Secret')
  const inSecrets = stringifyJson(secrets.map(({ data, stringData }) => [data ?? null, stringData ?? null]))
  const inMetadata = stringifyJson(objects.map(object => object.metadata ?? null))
  const isIn = (text: string, name: string): boolean => text.includes(`\${${name}}`) || text.includes(`\${{${name}}}`)
  // What is in a name or a label is public already, and masking it would hide which object is meant.
  return parameters.filter(
    ({ name, generate }) => generate || ((SECRET_NAME.test(name) || isIn(inSecrets, name)) && !isIn(inMetadata, name)),
  )
}
