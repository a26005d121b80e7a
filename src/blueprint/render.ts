import type { ModuleContext } from '../module/define.js'
import type { Host } from '../templating/engine.js'
import { InputError } from '../values/input-error.js'
import { fromJson, type JsonObject } from '../values/json.js'
import { toText } from '../values/text.js'
import { looksLikeTemplate, type Dict } from '../values/value.js'

/** A file of the blueprint, through Jinja. It sees `variables` and nothing of the play. */
export async function renderFile(file: string, variables: JsonObject, ctx: ModuleContext): Promise<string> {
  const text = ctx.files.readSourceText(file)
  if (!looksLikeTemplate(text)) return text
  const [{ Templar }, { DEFAULT_SYNTAX }] = await Promise.all([
    import('../templating/templar.js'),
    import('../templating/delimiters.js'),
  ])
  const values = fromJson(variables) as Dict
  const host: Host = {
    legacy: false,
    brokenConditionals: false,
    isAuthored: () => false,
    lookup: () =>
      Promise.reject(new InputError("A blueprint's templates have no lookups. Pass the value as an input.")),
    plugin: () => undefined,
    load: () => undefined,
    warn: message => ctx.warn(message),
  }
  const templar = new Templar({ get: name => values.get(name), names: () => Object.keys(variables) }, host)
  // Jinja's own default, which Ansible changes.
  const syntax = { ...DEFAULT_SYNTAX, trim_blocks: false }
  return toText((await templar.renderFile({ file, text }, { syntax, load: () => undefined })) ?? '')
}
