import path from 'node:path'
import { manifestsIn } from '../../kube/object/manifests.js'
import { isUrl } from '../../machine/files/host-files.js'
import { decodeText } from '../../machine/files/text-file.js'
import { withoutLogin } from '../../machine/http/url-login.js'
import type { ModuleContext } from '../../module/define.js'
import type { ArgumentSchema, Arguments } from '../../module/schema.js'
import { InputError } from '../../values/input-error.js'
import type { JsonObject } from '../../values/json.js'

/** The objects in a file, at a URL, or in a folder's .yaml, .yml and .json files by order of name. */
export async function manifestsAt(src: string, ctx: ModuleContext): Promise<JsonObject[]> {
  if (isUrl(src)) {
    const [{ fetchText }, { contextOptions }] = await Promise.all([
      import('../../machine/http/client.js'),
      import('../builtin/http/arguments.js'),
    ])
    // The name is for messages, so it leaves out the parts that may hold credentials.
    const name = withoutLogin(src).replace(/\?.*/, '')
    if (ctx.hostFiles) return manifestsIn(decodeText(ctx.hostFiles.read(src), name), name)
    return manifestsIn(await fetchText(src, contextOptions(ctx), content => decodeText(content, name)), name)
  }
  const found = ctx.files.find(src)
  const files = ctx.files.isFolder(found) ? filesIn(found, ctx) : [found]
  return files.flatMap(file => manifestsIn(ctx.files.loadText(file).text, file))
}

function filesIn(folder: string, { files }: ModuleContext): string[] {
  const found = files
    .list(folder)
    .map(name => path.join(folder, name))
    .filter(file => /\.(ya?ml|json)$/i.test(file) && !files.isFolder(file))
  if (found.length === 0) throw new InputError(`The folder ${folder} has no .yaml, .yml or .json file.`)
  return found
}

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
