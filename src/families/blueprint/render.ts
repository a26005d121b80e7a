import type { ModuleContext } from '../../module/define.js'
import { fromJson, type JsonObject } from '../../values/json.js'
import { toText } from '../../values/text.js'
import { looksLikeTemplate, type Dict } from '../../values/value.js'

/** A file of the blueprint, through Jinja. It sees `variables` and nothing of the play. */
export async function renderFile(file: string, variables: JsonObject, ctx: ModuleContext): Promise<string> {
  const text = ctx.files.readSourceText(file)
  if (!looksLikeTemplate(text)) return text
  const [{ isolatedTemplar }, { DEFAULT_SYNTAX }] = await Promise.all([
    import('../../templating/isolated.js'),
    import('../../templating/syntax/delimiters.js'),
  ])
  const templar = isolatedTemplar(fromJson(variables) as Dict, {
    signal: ctx.signal,
    load: () => undefined,
    warn: message => ctx.warn(message),
    noLookup: () => "A blueprint's templates have no lookups. Pass the value as an input.",
  })
  // Jinja's own default, which Ansible changes.
  const syntax = { ...DEFAULT_SYNTAX, trim_blocks: false }
  return toText((await templar.renderFile({ file, text }, { syntax, load: () => undefined })) ?? '')
}
