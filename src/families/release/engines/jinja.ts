import path from 'node:path'
import type { TemplateFile } from '../../../templating/engine.js'
import { isolatedTemplar } from '../../../templating/isolated.js'
import { toJson, type Json } from '../../../values/json.js'
import { toText } from '../../../values/text.js'
import { dictOf, type Value } from '../../../values/value.js'
import { listSource } from '../../chart/folder.js'
import { digestOf } from '../../chart/inputs.js'
import type { Engine } from './engine.js'

/** Templates see the values, by their own names and under `values`, and `release`; never a play's variables. */
export const jinja: Engine = {
  takesValues: true,
  async render({ src, values, name, namespace, deployed, ctx }) {
    const { folder, names, notes } = listSource(ctx.files, src, /\.(ya?ml|json|j2)$/i)
    const inputs = new Map<string, string>()
    const load = (file: string): TemplateFile | undefined => {
      const found = path.join(folder, file)
      const isThere = ctx.files.stat(found)?.isFile()
      if (file.split('/').includes('..') || !isThere) return undefined
      const { text } = ctx.files.loadText(found)
      inputs.set(file, text)
      return { file: found, text }
    }
    const variables = new Map([...dictOf({ values, release: dictOf({ name, namespace }) }), ...values])
    const templar = isolatedTemplar(variables, {
      signal: ctx.signal,
      load,
      warn: message => ctx.warn(message),
      noLookup: lookup => `A release's templates have no lookups. Call '${lookup}' in the task, under 'values'.`,
    })
    const render = async (file: string): Promise<Value> => {
      const template = load(file)
      return template ? templar.renderFile(template, { load }) : null
    }

    const files = new Map<string, Json>()
    for (const file of names) files.set(file, toJson(await render(file)))
    const text = notes && toText((await render(notes)) ?? '')
    const digest = digestOf(inputs)
    return { files, notes: text, digest, isUnchanged: digest === deployed?.digest }
  },
}
