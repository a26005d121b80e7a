import { Helm } from '../../src/families/chart/helm-cli.js'
import {
  CHART_ARGUMENTS,
  DEPLOY_ARGUMENTS,
  LOGIN_ARGUMENTS,
  RELEASE_ARGUMENTS,
  clusterOf,
} from '../../src/families/helm/arguments.js'
import { requireVersion } from '../../src/families/helm/commands.js'
import { HelmRelease } from '../../src/families/helm/release.js'
import { defineModule } from '../../src/module/define.js'

export default defineModule({
  name: 'helm',
  summary: 'Install, upgrade or uninstall a Helm release',
  notes: [
    'It runs helm 3 or 4, and needs no plugin.',
    "It upgrades when the chart, its subcharts, the merged values or the post-renderer differ from the last revision's, or when that revision failed.",
    'Otherwise it restores the objects that have gone, and reports those that were edited.',
  ],
  arguments: {
    ...RELEASE_ARGUMENTS,
    release_state: {
      type: 'str',
      default: 'present',
      choices: ['present', 'absent'],
      aliases: ['state'],
      description: 'Whether the release should be installed.',
    },
    ...CHART_ARGUMENTS,
    ...DEPLOY_ARGUMENTS,
    ...LOGIN_ARGUMENTS,
  },
  exclusive: [
    ['replace', 'history_max'],
    ['wait_timeout', 'timeout'],
  ],
  supportsCheckMode: true,
  returns: {
    status: 'name, namespace, revision, updated, status, chart, app_version, and values (also as release_values).',
    drift: 'With no upgrade: the objects that were restored, and those that someone has edited.',
    command: 'The helm command.',
    stdout: "Helm's output.",
    stderr: "Helm's warnings and errors.",
  },
  examples: `
- helm:
    name: web
    namespace: shop
    create_namespace: true
    chart_ref: charts/web
    values_files: [production.yml]
    values: {replicas: 3}
- helm: {name: web, namespace: shop, state: absent}`,

  async run(args, ctx) {
    const program = new Helm(ctx, { binary: args.binary_path })
    const [opened] = await Promise.all([clusterOf(args, ctx), requireVersion(program, args)])
    const cluster = opened.with({
      release: { module: 'helm', namespace: args.release_namespace, name: args.release_name },
    })
    if (args.release_state === 'present') cluster.declare()
    const { reset_values = !args.reuse_values && !args.reset_then_reuse_values } = args
    const release = new HelmRelease({ ...args, reset_values }, program.with({ cluster }), cluster, ctx)
    return args.release_state === 'present' ? release.ensurePresent() : release.ensureAbsent()
  },
})
