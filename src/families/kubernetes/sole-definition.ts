import { manifestsIn } from '../../kube/object/manifests.js'
import type { ModuleContext } from '../../module/define.js'
import type { ArgumentSchema, Arguments } from '../../module/schema.js'
import { InputError } from '../../values/input-error.js'
import type { JsonObject } from '../../values/json.js'
import { manifestsAt } from './manifest-sources.js'

/** For a module that acts on one object, which a manifest may describe. */
export const SOLE_DEFINITION_ARGUMENTS = {
  resource_definition: {
    type: 'raw',
    aliases: ['definition', 'inline'],
    description: "The object's manifest: a mapping or YAML text.",
  },
  src: { type: 'path', description: "A file or URL that holds the object's manifest." },
} as const satisfies ArgumentSchema

/** The manifest, which is empty if the task gives none. */
export async function soleDefinitionOf(
  { resource_definition, src }: Arguments<typeof SOLE_DEFINITION_ARGUMENTS>,
  ctx: ModuleContext,
): Promise<JsonObject> {
  const [first, ...others] = src ? await manifestsAt(src, ctx) : manifestsIn(resource_definition, 'definition')
  if (src && !first) throw new InputError('src holds no object. Put the manifest in it, or leave src out.')
  if (others.length) ctx.warn(`${others.length + 1} objects were given, and only the first is used.`)
  return first ?? {}
}
