import { Helm } from '../../src/families/chart/helm-cli.js'
import { hooksOf, manifestOf } from '../../src/families/chart/rendered.js'
import { LOGIN_ARGUMENTS, RELEASE_ARGUMENTS, clusterOf, flag, revisionsOf } from '../../src/families/helm/arguments.js'
import { mergeValues } from '../../src/families/helm/set-values.js'
import { statusOf } from '../../src/families/helm/status.js'
import { withholdValues } from '../../src/families/release/withheld-values.js'
import { defineModule } from '../../src/module/define.js'
import { objectAt, parseJson, textAt, type JsonObject } from '../../src/values/json.js'

const STATES = ['all', 'deployed', 'failed', 'pending', 'superseded', 'uninstalled', 'uninstalling']

export default defineModule({
  name: 'helm_info',
  summary: 'Read a Helm release',
  arguments: {
    ...RELEASE_ARGUMENTS,
    release_state: {
      type: 'list',
      elements: 'str',
      default: [],
      description: `The states to look in: ${STATES.join(', ')}. By default, deployed and failed.`,
    },
    get_all_values: flag("Include the chart's defaults in the values."),
    ...LOGIN_ARGUMENTS,
  },
  supportsCheckMode: true,
  returns: { status: "As the helm module's, with manifest, hooks and notes. Missing if there is no such release." },
  examples: `
- helm_info: {name: web, namespace: shop}
  register: web`,

  async run(args, ctx) {
    const { release_name: name, release_namespace: namespace } = args
    for (const state of args.release_state.filter(each => !STATES.includes(each)))
      ctx.warn(`'${state}' is not a release_state, and is ignored. Use ${STATES.join(', ')}.`)
    const given = args.release_state.filter(each => STATES.includes(each))
    const states = given.length ? given : ['deployed', 'failed']

    const cluster = await clusterOf(args, ctx)
    const history = await revisionsOf(args, cluster, ctx).list()
    // As for helm list, an older revision counts only where nothing else is asked for.
    const candidates = states.join() === 'superseded' ? history : history.slice(0, 1)
    const found = candidates.find(({ status }) => states.includes('all') || states.includes(status.replace(/-.*/, '')))
    if (!found) return {}
    const release = found.read()
    withholdValues(ctx, objectAt(release, 'config'))

    const allValues = async (): Promise<JsonObject> => {
      const helm = new Helm(ctx, { binary: args.binary_path, cluster })
      const output = await helm.attempt(
        ['get', 'values', name, `--namespace=${namespace}`, `--revision=${found.number}`, '--all', '--output=json'],
        { readOnly: true },
      )
      if (output.rc === 0) return objectAt(parseJson(output.stdout))
      // Helm cannot see a revision that is only forecast.
      if (!cluster.dryRun || !output.stderr.includes('not found')) throw helm.failure(output)
      return mergeValues(objectAt(release, 'chart', 'values'), objectAt(release, 'config'))
    }
    const notes = textAt(release, 'info', 'notes')
    return {
      status: {
        ...statusOf(release, args.get_all_values ? await allValues() : undefined),
        manifest: manifestOf(release).map(({ object }) => object),
        hooks: hooksOf(release).map(({ object }) => object),
        notes: notes ? `NOTES:\n${notes}\n` : '',
      },
    }
  },
})
