import path from 'node:path'
import { COERCIONS } from '../../../module/coerce.js'
import { textAt } from '../../../values/json.js'
import { manifestsOf, namingParameters, stableValues } from '../../openshift/template/instantiate.js'
import { requireAll, secretParameters, resolveParameters } from '../../openshift/template/parameters.js'
import { substituteText } from '../../openshift/template/process.js'
import { readTemplate } from '../../openshift/template/template.js'
import type { Engine } from './engine.js'

/** The values are the Template's parameters. A generated one gets its value once, which is then kept in the history. */
export const openshift: Engine = {
  takesValues: true,
  async render({ src, values: given, namespace, kept, ctx, cluster }) {
    const { file, text } = ctx.files.loadText(src)
    const template = readTemplate(text, file)
    const texts = COERCIONS.strings(given, ctx.env) as Record<string, string>
    const resolved = resolveParameters(template, new Map(Object.entries(texts)))
    requireAll(resolved.missing, 'values')

    ctx.files.doubts.unknowns?.add(resolved.generated.map(({ name }) => resolved.values.get(name)))
    const instance = { ...resolved, template, namespace }
    const recorded = (name: string): string | undefined => textAt(kept, 'generated', name)
    for (const { name } of resolved.generated)
      instance.values.set(name, recorded(name) ?? instance.values.get(name) ?? '')
    // What has no record is read from the live objects, which oc_process may have created. That cannot find a name.
    const naming = namingParameters(instance, resolved.generated)
    const unrecorded = resolved.generated.filter(each => recorded(each.name) === undefined && !naming.includes(each))
    const values = await stableValues(cluster, { ...instance, generated: unrecorded }, 'values')

    for (const { name } of secretParameters(template).filter(each => !naming.includes(each)))
      for (const value of [values.get(name), textAt(kept, 'secret', name)]) ctx.markSecret(value ?? '')
    const pick = (parameters: { name: string }[]): Record<string, string | undefined> =>
      Object.fromEntries(parameters.map(({ name }) => [name, values.get(name)]))
    const message = textAt(template.source, 'message')
    return {
      files: new Map([[path.basename(file), manifestsOf(instance, values)]]),
      notes: message && substituteText(message, values),
      // A diff would show the secret values that are being replaced, so the next run must know them.
      keep: { generated: pick(resolved.generated), secret: pick(secretParameters(template)) },
    }
  },
}
