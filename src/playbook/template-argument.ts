import { checkArguments } from '../module/check-arguments.js'
import type { RenderedTemplate } from '../module/schema.js'
import type { Engine } from '../templating/engine.js'
import { InputError } from '../values/input-error.js'
import { fromJson, isObject, stringifyJson, toJson, type Json } from '../values/json.js'
import type { Dict } from '../values/value.js'
import type { LookupContext } from './lookups/define.js'
import { renderTemplateFile } from './template-file.js'
import { SYNTAX_ARGUMENTS, syntaxOf } from './template-syntax.js'

const ENTRY = {
  name: 'k8s.template',
  arguments: { path: { type: 'str', required: true, description: 'The template.' }, ...SYNTAX_ARGUMENTS },
} as const

/** Renders a module's `templates` argument: a file's name, a mapping with `path` and delimiters, or a list of either. */
export async function renderTemplateArgument(
  given: Json,
  context: LookupContext,
  engine: Engine,
): Promise<RenderedTemplate[]> {
  const rendered: RenderedTemplate[] = []
  for (const entry of Array.isArray(given) ? given : [given]) {
    if (typeof entry !== 'string' && !isObject(entry))
      throw new InputError(`A template is a file's name or a mapping with 'path', not ${stringifyJson(entry)}.`)
    const args = checkArguments(ENTRY, fromJson(isObject(entry) ? entry : { path: entry }) as Dict, context)
    const content = toJson(await renderTemplateFile(args.path, context, engine, { syntax: syntaxOf(args) }))
    rendered.push({ file: args.path, content })
  }
  return rendered
}
