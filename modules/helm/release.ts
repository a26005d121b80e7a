import sortBy from 'lodash/sortBy.js'
import uniqBy from 'lodash/uniqBy.js'
import { NotYetRenderable, goOnWithoutChart } from '../../src/families/chart/grades.js'
import { checkReleaseName } from '../../src/families/chart/record.js'
import { CONNECTION_ARGUMENTS, connectionOf } from '../../src/families/kubernetes/arguments/connection.js'
import { RECREATE_ARGUMENT, pathsOf, recreateOf } from '../../src/families/kubernetes/arguments/object.js'
import { WRITE_ARGUMENTS } from '../../src/families/kubernetes/arguments/write.js'
import { ENGINES, ENGINE_NAMES } from '../../src/families/release/engines/index.js'
import { readHistory } from '../../src/families/release/history.js'
import { deploy } from '../../src/families/release/operations/deploy.js'
import { runOperation, type Choose } from '../../src/families/release/operations/operation.js'
import { ReleasePlan } from '../../src/families/release/operations/plan.js'
import { rollBack } from '../../src/families/release/operations/roll-back.js'
import { runTests } from '../../src/families/release/operations/run-tests.js'
import { uninstall } from '../../src/families/release/operations/uninstall.js'
import { renderRelease } from '../../src/families/release/rendering.js'
import type { Run } from '../../src/families/release/run.js'
import { refuseSkipped } from '../../src/families/release/skipped-files.js'
import { gatherValues } from '../../src/families/release/values.js'
import type { Cluster } from '../../src/kube/cluster.js'
import { describe } from '../../src/kube/object/resource.js'
import { defineModule, type ModuleContext, type ModuleResult } from '../../src/module/define.js'
import { ModuleFailure } from '../../src/module/failure.js'
import type { ArgumentSchema, Arguments } from '../../src/module/schema.js'
import { InputError, messageOf } from '../../src/values/input-error.js'
import { isObject } from '../../src/values/json.js'

const ARGUMENTS = {
  name: { type: 'str', description: "The release's name. Only list can do without." },
  namespace: { type: 'str', description: "Where its history and its objects go. By default, the context's own." },
  state: {
    type: 'str',
    default: 'present',
    choices: ['present', 'absent', 'rolled_back', 'tested', 'list'],
    description: 'tested runs the test hooks; list reads the releases of the namespace, or the history of one.',
  },
  src: { type: 'path', description: 'A file or a folder. For helm, also an archive, repo/chart or a URL.' },
  engine: { type: 'str', default: 'plain', choices: ENGINE_NAMES, description: 'What turns src into manifests.' },
  values: { type: 'value', description: "A mapping: Jinja's variables, a Template's parameters or a chart's values." },
  values_files: { type: 'list', elements: 'path', default: [], description: 'Merged in order. values wins over them.' },
  chart_version: { type: 'str', description: 'For a chart from a repository. By default, the newest.' },
  chart_repo_url: { type: 'str', description: 'The repository that has the chart named by src.' },
  crds: {
    type: 'str',
    default: 'create',
    choices: ['create', 'update', 'skip'],
    description: "For a chart's crds folder. create adds the missing ones, and warns of those that differ.",
  },
  revision: {
    type: 'int',
    description: 'With rolled_back: where to go. By default, to the last one that worked before.',
  },
  wait: { type: 'bool', default: false, description: 'Wait until the objects are ready, or have gone.' },
  timeout: { type: 'raw', default: 300, description: 'The longest of each wait: seconds, or a text such as 5m30s.' },
  atomic: {
    type: 'bool',
    default: false,
    description: 'Wait; roll a failed upgrade back, and uninstall a failed install.',
  },
  create_namespace: { type: 'bool', default: false, description: 'Create the namespace if it is missing.' },
  history_max: { type: 'int', default: 10, description: 'How many revisions to keep; 0 for all.' },
  run_hooks: { type: 'bool', default: true, description: 'With false, no hook runs, unless the state is tested.' },
  take_ownership: {
    type: 'bool',
    default: false,
    description: "Take over objects that exist and are not this release's.",
  },
  lock_expiry: {
    type: 'float',
    default: 30,
    description: "How many seconds this run's lock outlives it, if it is killed.",
  },
  ...RECREATE_ARGUMENT,
  ignore_paths: WRITE_ARGUMENTS.ignore_paths,
  ...CONNECTION_ARGUMENTS,
} as const satisfies ArgumentSchema

type Args = Arguments<typeof ARGUMENTS>

export default defineModule({
  name: 'release',
  summary: 'Install, upgrade, roll back, test or remove a set of manifests, with hooks and history',
  notes: [
    "Hooks are Helm's annotations, and the history is Helm's own, so helm can take a release over and hand it back.",
    'With the same manifests there is no revision and no hook runs; objects that have drifted are repaired.',
    'Every object is validated by a dry run before the first is written.',
  ],
  arguments: ARGUMENTS,
  supportsCheckMode: true,
  returns: {
    plan: 'What was done, or would be, in order: action, kind, name, namespace; event and logs for a hook; and diff.',
    drift: 'The objects that were put back as the deployed revision has them.',
    revision: "The newest revision's number.",
    status: "The newest revision's status.",
    notes: 'The rendered NOTES.txt, or the message of a Template.',
    releases: 'With list: name, namespace, revision, status, updated, description, chart and app_version of each.',
    history: 'With list and a name: the same for each revision, oldest first.',
  },
  examples: `
- release:
    name: shop
    namespace: shop
    create_namespace: true
    src: shop
    engine: jinja
    values: {image: "shop:2"}
    atomic: true

- release: {name: shop, namespace: shop, state: rolled_back, revision: 1}`,

  async run(args, ctx) {
    checkRanges(args)
    const timeoutMs = secondsOf(args.timeout) * 1000
    const opened = await ctx.cluster(connectionOf(args, ctx))
    const namespace = args.namespace ?? opened.ownNamespace
    if (args.state === 'list') return list(opened, namespace, args.name)
    const cluster = opened.with({ release: { module: 'release', namespace, name: args.name ?? '' } })
    if (args.state === 'present') cluster.declare()
    const run: Run = {
      name: args.name ?? '',
      namespace,
      wait: args.wait || args.atomic,
      timeoutMs,
      atomic: args.atomic,
      createNamespace: args.create_namespace,
      historyMax: args.history_max,
      lockExpiryMs: args.lock_expiry * 1000,
      runHooks: args.run_hooks,
      takeOwnership: args.take_ownership,
      recreate: recreateOf(args.recreate),
      ignored: pathsOf(args.ignore_paths),
      crds: args.crds,
      cluster,
      plan: new ReleasePlan(),
      isDryRunPass: false,
      progress: message => ctx.progress(message),
    }
    try {
      await runOperation(run, await chooserFor(args, run, ctx))
      return report(run, ctx)
    } catch (error) {
      // With its place, a fault in rendered text is shown with its lines.
      if (error instanceof InputError && error.location?.isRendered)
        throw Object.assign(new ModuleFailure(error.message, report(run, ctx)), { location: error.location })
      if (!(error instanceof NotYetRenderable)) return { ...report(run, ctx), failed: true, msg: messageOf(error) }
      goOnWithoutChart(cluster, ctx, error.message)
      return { ...report(run, ctx), changed: true }
    }
  },
})

function checkRanges({ name, state, namespace, revision, history_max, lock_expiry }: Args): void {
  if (name === undefined && state !== 'list')
    throw new InputError("missing required arguments: name. See 'trueup doc release'.")
  if (name !== undefined) checkReleaseName(name)
  // An empty one would read the releases of every namespace.
  if (namespace === '') throw new InputError("'namespace' is empty. Name one, or leave the argument out.")
  if (revision !== undefined && state !== 'rolled_back') throw new InputError("'revision' needs 'state: rolled_back'.")
  if (history_max < 0) throw new InputError("'history_max' cannot be negative. Use 0 to keep every revision.")
  if (!(lock_expiry >= 1 && lock_expiry <= 3600)) throw new InputError("'lock_expiry' must be 1 to 3600 seconds.")
}

function secondsOf(given: Args['timeout']): number {
  const text = typeof given === 'string' || typeof given === 'number' ? String(given) : ''
  const [whole, hours = 0, minutes = 0, seconds = 0] = /^(?:(\d+)h)?(?:(\d+)m)?(?:(\d+(?:\.\d+)?)s?)?$/.exec(text) ?? []
  if (!whole) throw new InputError("'timeout' must be a number of seconds, or a text such as 5m30s.")
  return Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)
}

async function chooserFor(args: Args, { name, namespace, cluster }: Run, ctx: ModuleContext): Promise<Choose> {
  if (args.state === 'absent') return history => uninstall(history, namespace)
  if (args.state === 'rolled_back') return history => rollBack(name, history, args.revision)
  if (args.state === 'tested') return history => runTests(name, history)

  const { src, chart_version: chartVersion, chart_repo_url: chartRepository } = args
  if (!src) throw new InputError("'src' is required: name the release's file or folder.")
  if ((chartVersion || chartRepository) && args.engine !== 'helm')
    throw new InputError("'chart_version' and 'chart_repo_url' need 'engine: helm'.")
  const engine = await ENGINES[args.engine]()
  const values = gatherValues(ctx, engine, args.values_files, args.values)
  if (values.size && !engine.takesValues)
    throw new InputError(`The engine ${args.engine} takes no values. Set 'engine' to jinja, openshift or helm.`)
  const source = { src, values, name, namespace, chartVersion, chartRepository, ctx, cluster }
  return async history => {
    const rendering = await renderRelease(engine, source, history)
    if (!chartRepository) refuseSkipped({ files: ctx.files, engine: args.engine, src, namespace }, history, rendering)
    return deploy(history, rendering)
  }
}

async function list(cluster: Cluster, namespace: string, name: string | undefined): Promise<ModuleResult> {
  const revisions = await readHistory(cluster, namespace, name)
  const newest = sortBy(uniqBy(revisions.toReversed(), 'name'), 'name')
  return { releases: newest.map(each => each.summary()), history: name && revisions.map(each => each.summary()) }
}

function report({ plan, name, namespace }: Run, ctx: ModuleContext): ModuleResult {
  const entries = plan.entries(ctx.checkMode || ctx.diffMode)
  const diffs = entries.map(({ diff }) => diff).filter(isObject)
  const drift = plan.steps.filter(step => step.isDrift).map(step => describe(step.target))
  if (drift.length) ctx.warn(`The release ${name} had drifted from its manifests: ${drift.join(', ')}.`)
  return {
    changed: plan.changed,
    name,
    namespace,
    revision: plan.latest?.version,
    status: plan.latest?.status,
    plan: entries,
    drift,
    notes: plan.latest?.info('notes'),
    diff: diffs.length ? diffs : undefined,
  }
}
