import path from 'node:path'
import { manifestsIn } from '../../kube/object/manifests.js'
import { decodeText } from '../../machine/files/text-file.js'
import { withoutLogin } from '../../machine/http/url-login.js'
import type { ModuleContext } from '../../module/define.js'
import { InputError } from '../../values/input-error.js'
import type { JsonObject } from '../../values/json.js'

/** The objects in a file, at a URL, or in a folder's .yaml, .yml and .json files by order of name. */
export async function manifestsAt(src: string, ctx: ModuleContext): Promise<JsonObject[]> {
  if (/^[a-z]+:\/\//i.test(src)) {
    const [{ fetchText }, { contextOptions }] = await Promise.all([
      import('../../machine/http/client.js'),
      import('../builtin/http/arguments.js'),
    ])
    // The name is for messages, so it leaves out the parts that may hold credentials.
    const name = withoutLogin(src).replace(/\?.*/, '')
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
    .filter(file => /\.(ya?ml|json)$/i.test(file) && !files.stat(file)?.isDirectory())
  if (found.length === 0) throw new InputError(`The folder ${folder} has no .yaml, .yml or .json file.`)
  return found
}
