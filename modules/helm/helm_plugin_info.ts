import { Helm } from '../../src/families/chart/helm-cli.js'
import { LOGIN_ARGUMENTS } from '../../src/families/helm/arguments.js'
import { OUTPUT_RETURNS } from '../../src/families/helm/outcome.js'
import { installedPlugins, listPlugins } from '../../src/families/helm/plugins/plugins.js'
import { defineModule } from '../../src/module/define.js'

export default defineModule({
  name: 'helm_plugin_info',
  summary: "List helm's plugins",
  notes: ['It needs no cluster. The arguments that name one are accepted, and not used.'],
  arguments: { plugin_name: { type: 'str', description: 'List only this one.' }, ...LOGIN_ARGUMENTS },
  supportsCheckMode: true,
  returns: {
    plugin_list: 'name, version and description of each; under helm 4, also type, apiversion, provenance and source.',
    ...OUTPUT_RETURNS,
  },
  examples: `
- helm_plugin_info: {plugin_name: diff}
  register: found`,

  async run({ plugin_name: wanted, binary_path: binary }, ctx) {
    const helm = new Helm(ctx, { binary })
    const [{ output, rows }, installed] = await Promise.all([listPlugins(helm), installedPlugins(helm, ctx)])
    const summaryOf = (name?: string): string =>
      installed
        .find(plugin => plugin.name === name)
        ?.description.split('\n')[0]
        ?.trim() ?? ''
    const listed = rows.filter(row => wanted === undefined || row.name === wanted)
    return { ...output, plugin_list: listed.map(row => ({ ...row, description: summaryOf(row.name) })) }
  },
})
