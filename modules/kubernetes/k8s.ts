import type { Cluster } from '../../src/kube/cluster.js'
import type { ConvergeOptions } from '../../src/kube/converge.js'
import { ensureAbsent, everyOne, type RemovalOptions } from '../../src/kube/ensure-absent.js'
import { ensurePresent, withHashedName, type Report } from '../../src/kube/ensure.js'
import { failureReport } from '../../src/kube/failure.js'
import { manifestsIn, place, type Placed } from '../../src/kube/manifests.js'
import { HalfDone } from '../../src/kube/recreate.js'
import { CONNECTION_ARGUMENTS, connectionOf } from '../../src/module/connection-arguments.js'
import { defineModule, type ModuleContext, type ModuleResult } from '../../src/module/define.js'
import { manifestsAt } from '../../src/module/manifest-sources.js'
import {
  DELETE_OPTIONS_ARGUMENT,
  HIDDEN_FIELDS_ARGUMENT,
  OBJECT_ARGUMENTS,
  WAIT_ARGUMENTS,
  pathsOf,
  waitOf,
} from '../../src/module/object-arguments.js'
import type { ArgumentSchema, Arguments } from '../../src/module/schema.js'
import { WRITE_ARGUMENTS, writeOptionsOf } from '../../src/module/write-arguments.js'
import { InputError } from '../../src/values/input-error.js'
import { isObject, objectAt, textAt, type JsonObject } from '../../src/values/json.js'

const ARGUMENTS = {
  state: {
    type: 'str',
    default: 'present',
    choices: ['present', 'absent', 'patched'],
    description: 'patched updates an object only if it exists.',
  },
  resource_definition: {
    type: 'raw',
    aliases: ['definition', 'inline'],
    description: 'The objects: a mapping, YAML text, or a list of either.',
  },
  src: { type: 'path', description: 'A file of manifests, a folder of such files, or a URL.' },
  template: {
    type: 'templates',
    description: 'A Jinja template of manifests: its name, a mapping with path and delimiters, or a list of either.',
  },
  ...OBJECT_ARGUMENTS,
  generate_name: {
    type: 'str',
    description: 'The start of a name that the server completes. Each run makes one more.',
  },
  append_hash: {
    type: 'bool',
    default: false,
    description: "End a ConfigMap's or Secret's name with a hash of its data.",
  },
  label_selectors: { type: 'list', elements: 'str', description: 'Act only on the objects that match all of these.' },
  ...WRITE_ARGUMENTS,
  delete_all: {
    type: 'bool',
    default: false,
    aliases: ['all'],
    description: 'With state: absent and no name or definition, delete every object of the kind in the namespace.',
  },
  ...DELETE_OPTIONS_ARGUMENT,
  continue_on_error: {
    type: 'bool',
    default: false,
    description: "Go on after an object fails, and put the reason in its result's error.",
  },
  ...HIDDEN_FIELDS_ARGUMENT,
  ...WAIT_ARGUMENTS,
  ...CONNECTION_ARGUMENTS,
} as const satisfies ArgumentSchema

type Args = Arguments<typeof ARGUMENTS>
type Options = ConvergeOptions & RemovalOptions

export default defineModule({
  name: 'k8s',
  summary: 'Create, update or delete Kubernetes objects',
  notes: ['A field in a definition wins over the argument of the same name.'],
  arguments: ARGUMENTS,
  exclusive: [
    ['resource_definition', 'src', 'template'],
    ['merge_type', 'apply'],
    ['name', 'generate_name'],
  ],
  supportsCheckMode: true,
  returns: {
    result:
      'The object as the server has it. For several objects, {results: [...]}, each with changed, method and result.',
    method: 'create, update, apply, replace or delete.',
    duration: 'With wait: how many seconds it took.',
    error: 'With continue_on_error: msg, reason and status of a failure.',
  },
  examples: `
- k8s: {kind: Namespace, name: shop}

- k8s:
    namespace: shop
    apply: true
    template: shop.yml.j2
    wait: true`,

  async run(args, ctx) {
    const given = await definitionsOf(args, ctx)
    const options: Options = {
      ...writeOptionsOf(args, ctx),
      only: args.state === 'patched' ? 'update' : undefined,
      labelSelector: args.label_selectors?.join(',').trim(),
      deleteOptions: args.delete_options,
      hidden: pathsOf(args.hidden_fields),
      showDiff: ctx.diffMode,
      wait: waitOf(args, ctx),
    }
    const { kind = '', namespace } = args
    if (!given && !kind) throw new InputError("'kind' option is required to specify the resource type.")
    const cluster = await ctx.cluster(connectionOf(args, ctx))
    // A name or a source that came out empty must not turn delete_all loose.
    const isUnnamed = args.name === undefined && args.src === undefined && !given
    const definitions =
      args.delete_all && args.state === 'absent' && isUnnamed
        ? await everyOne(cluster, args.api_version, kind, { namespace, labelSelector: options.labelSelector })
        : (given ?? [{}]).map(definition => completed(definition, args))

    const reports: Report[] = []
    for (const definition of definitions) {
      const { error, ...report } = await perform(cluster, definition, args, options)
      reports.push({ ...report, error })
      if (error && !args.continue_on_error) return { ...report, ...objectAt(error), ...totalOf(reports), failed: true }
    }
    const [first, second] = reports
    return first && !second ? first : { ...totalOf(reports), result: { results: reports } }
  },
})

/** Undefined if the arguments alone name the object. */
async function definitionsOf(args: Args, ctx: ModuleContext): Promise<JsonObject[] | undefined> {
  if (args.template) return args.template.flatMap(({ file, content }) => manifestsIn(content, file))
  if (args.src) return manifestsAt(args.src, ctx)
  if (args.resource_definition === undefined) return undefined
  const objects = manifestsIn(args.resource_definition, 'definition')
  return objects.length === 0 && args.kind && (args.name || args.label_selectors) ? [{}] : objects
}

function completed(definition: JsonObject, args: Args): JsonObject {
  const kind = definition.kind ?? args.kind
  if (typeof kind !== 'string') throw new InputError("An object has no kind. Add one, or set the 'kind' argument.")
  if (!isObject(definition.metadata ?? {})) throw new InputError(`The metadata of a ${kind} must be a mapping.`)
  const metadata = {
    ...(args.name && { name: args.name }),
    ...(args.generate_name && { generateName: args.generate_name }),
    ...objectAt(definition, 'metadata'),
  }
  return { ...definition, apiVersion: definition.apiVersion ?? args.api_version, kind, metadata }
}

async function perform(shared: Cluster, definition: JsonObject, args: Args, options: Options): Promise<Report> {
  const [apiVersion, kind = ''] = [textAt(definition, 'apiVersion'), textAt(definition, 'kind')]
  const report: Report = { changed: false, result: {} }
  const warnings = new Set<string>()
  const cluster = shared.overheardBy(message => warnings.add(message))
  let placed: Placed | undefined
  try {
    const isAbsent = args.state === 'absent'
    // What the cluster does not serve cannot exist.
    const resource = await (isAbsent ? cluster.find(apiVersion, kind) : cluster.require(apiVersion, kind))
    if (!resource) return { ...report, method: 'delete' }
    placed = place(resource, definition, args.namespace || undefined)
    if (args.append_hash) placed = place(resource, withHashedName(placed.manifest), undefined)
    await (isAbsent
      ? ensureAbsent(cluster, placed.target, options, report)
      : ensurePresent(cluster, placed, options, report))
  } catch (error) {
    report.changed ||= error instanceof HalfDone
    report.error = failureReport(placed?.target, error, args.apply)
    if (cluster.signal.aborted && args.continue_on_error) throw error
  }
  return warnings.size ? { ...report, warnings: [...warnings] } : report
}

function totalOf(reports: Report[]): ModuleResult {
  const diffs = reports.flatMap(({ diff }): JsonObject[] => (Array.isArray(diff) ? diff : diff ? [diff] : []))
  return { changed: reports.some(report => report.changed), diff: diffs.length ? diffs : undefined }
}
