import path from 'node:path'
import type { Host, TemplateFile } from '../../templating/engine.js'
import { Templar } from '../../templating/templar.js'
import { InputError } from '../../values/input-error.js'
import { toJson, type Json } from '../../values/json.js'
import { toText } from '../../values/text.js'
import { dictOf, type Value } from '../../values/value.js'
import type { Engine } from './engine.js'
import { listSource } from './folder.js'

/** Templates see the values, by their own names and under `values`, and `release`; never a play's variables. */
export const jinja: Engine = {
  takesValues: true,
  async render({ src, values, name, namespace, ctx }) {
    const { folder, names, notes } = listSource(ctx.files, src, /\.(ya?ml|json|j2)$/i)
    const inputs = new Map<string, string>()
    const load = (file: string): TemplateFile | undefined => {
      const found = path.join(folder, file)
      const isThere = ctx.files.stat(found)?.isFile() || ctx.files.foreseenIn(folder).includes(file)
      if (file.split('/').includes('..') || !isThere) return undefined
      const { text } = ctx.files.loadText(found)
      inputs.set(file, text)
      return { file: found, text }
    }
    const host: Host = {
      legacy: false,
      brokenConditionals: false,
      isAuthored: () => false,
      lookup: lookup => {
        throw new InputError(`A release's templates have no lookups. Call '${lookup}' in the task, under 'values'.`)
      },
      plugin: () => undefined,
      load,
      warn: message => ctx.warn(message),
    }
    const variables = new Map([...dictOf({ values, release: dictOf({ name, namespace }) }), ...values])
    const templar = new Templar(
      { get: key => variables.get(key), names: () => Array.from(variables.keys(), String) },
      host,
    )
    const render = async (file: string): Promise<Value> => {
      const template = load(file)
      return template ? templar.renderFile(template, { load }) : null
    }

    const files = new Map<string, Json>()
    for (const file of names) files.set(file, toJson(await render(file)))
    return { files, notes: notes && toText((await render(notes)) ?? ''), inputs }
  },
}
