import type { Target } from '../../../kube/object/resource.js'
import type { ModuleContext } from '../../../module/define.js'
import { InputError } from '../../../values/input-error.js'
import { dig, isObject, type Json, type JsonObject } from '../../../values/json.js'

/** What a task can name its objects with, besides selectors. */
export const NAMING_ARGUMENTS = ['name', 'resource_definition', 'src', 'template']

/** What is left of "{{ a }},{{ b }}" when one is empty. The server skips such a term in a field selector. */
const EMPTY_TERM = /(^|,)\s*(,|$)/

/** For the arguments that narrow what a task deletes or alters. Read as left out, a blank one would select more. */
export function refuseBlank(ctx: ModuleContext, ...names: string[]): void {
  for (const name of names) refuseBlankValue(name, ctx.given(name))
}

/** The same, where a target with no name stands for all that match. */
export function refuseBlankSelection(ctx: ModuleContext, target: Target, definition: JsonObject): void {
  if (target.name) return
  refuseBlank(ctx, ...NAMING_ARGUMENTS, 'label_selectors')
  refuseBlankValue('metadata', definition.metadata)
  refuseBlankValue('metadata.name', dig(definition, 'metadata', 'name'))
  if (!target.resource.namespaced || target.namespace) return
  refuseBlank(ctx, 'namespace')
  refuseBlankValue('metadata.namespace', dig(definition, 'metadata', 'namespace'))
}

/** For an argument that sets a field whole: a blank one may leave it empty, but may not empty it. */
export function refuseStripping(name: string, value: Json | undefined, live: Json | undefined): void {
  if (!isBlank(value, false) || isBlank(live ?? null, false)) return
  throw new InputError(
    `'${name}' is blank, so the task would remove what the object has there. Fill it in, or use omit to leave it out on purpose.`,
  )
}

export function refuseBlankValue(name: string, value: Json | undefined): void {
  if (!isBlank(value, name.includes('selector'))) return
  throw new InputError(
    `'${name}' is blank, so the task could alter what you did not mean it to. Fill it in, or use omit to leave it out on purpose.`,
  )
}

function isBlank(value: Json | undefined, isSelector: boolean): boolean {
  if (typeof value === 'string') return isSelector ? EMPTY_TERM.test(value) : !value.trim()
  if (Array.isArray(value)) return value.length === 0 || value.some(item => isBlank(item, isSelector))
  return isObject(value) ? Object.keys(value).length === 0 : value === null
}
