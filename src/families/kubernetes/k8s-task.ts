import memoize from 'lodash/memoize.js'
import omit from 'lodash/omit.js'
import type { Cluster } from '../../kube/cluster.js'
import { manifestsIn, place, requireNamespace, type Placed } from '../../kube/object/manifests.js'
import { nameOf, namespaceOf, type Resource } from '../../kube/object/resource.js'
import { labelMatcher } from '../../kube/object/selector.js'
import { findToDelete } from '../../kube/unserved.js'
import { writeBatch } from '../../kube/write/batch.js'
import { converge, isAlwaysSent, type ConvergeOptions } from '../../kube/write/converge.js'
import { failureReport } from '../../kube/write/explain.js'
import type { Adopt } from '../../kube/write/methods.js'
import type { DryRun } from '../../kube/write/preparation.js'
import { isProject } from '../../kube/write/project.js'
import { HalfDone } from '../../kube/write/recreate.js'
import { isUrl } from '../../machine/files/host-files.js'
import type { ModuleContext, ModuleResult } from '../../module/define.js'
import { InputError, readingRendered } from '../../values/input-error.js'
import { isObject, objectAt, textAt, type JsonObject } from '../../values/json.js'
import { ensureAbsent, allOfKind, type RemovalOptions } from './absent.js'
import { NAMING_ARGUMENTS, refuseBlank, refuseBlankSelection, refuseBlankValue } from './arguments/blank.js'
import { connectionOf } from './arguments/connection.js'
import type { K8sArguments as Args } from './arguments/k8s.js'
import { pathsOf, waitOf } from './arguments/object.js'
import { writeOptionsOf } from './arguments/write.js'
import { manifestsAt } from './manifest-sources.js'
import { ensurePresent, withHashedName, type Report } from './present.js'

/** What community.okd's k8s adds to kubernetes.core's. */
interface Extras {
  /** Converts a definition to an API that the cluster serves. */
  translate?: (cluster: Cluster, definition: JsonObject, namespace: string) => Promise<JsonObject>
  /** Says which live fields an update leaves to their controllers. */
  adopt?: (placed: Placed, live: JsonObject, options: ConvergeOptions) => Adopt
}

type Options = ConvergeOptions & RemovalOptions & Extras

/** With fewer objects, prefetching saves no round trips. */
const MIN_TO_PREFETCH = 4

export async function runK8sTask(args: Args, ctx: ModuleContext, extras: Extras = {}): Promise<ModuleResult> {
  const given = await definitionsOf(args, ctx)
  const options: Options = {
    ...writeOptionsOf(args, ctx),
    ...extras,
    only: args.state === 'patched' ? 'update' : undefined,
    labelSelector: args.label_selectors?.join(',').trim(),
    deleteOptions: args.delete_options,
    hidden: pathsOf(args.hidden_fields),
    showDiff: ctx.diffMode,
    wait: waitOf(args, ctx),
    goneTimeoutMs: args.wait_timeout * 1000,
  }
  const { kind = '', namespace } = args
  if (!given && !kind) throw new InputError("'kind' option is required to specify the resource type.")
  const cluster = await ctx.cluster(connectionOf(args, ctx))
  // A name or a source that came out empty must not make delete_all delete everything.
  const isUnnamed = args.name === undefined && args.src === undefined && !given
  const deletesAll = args.delete_all && args.state === 'absent' && isUnnamed
  if (deletesAll) refuseBlank(ctx, ...NAMING_ARGUMENTS, 'label_selectors')
  if (args.state !== 'present' && given && given.length > 1) refuseBlank(ctx, 'label_selectors')
  const definitions = deletesAll
    ? await allOfKind(cluster, args.api_version, kind, { namespace, labelSelector: options.labelSelector })
    : (given ?? [{}]).map(definition => completed(definition, args))

  const isMany = args.state === 'present' && definitions.length >= MIN_TO_PREFETCH && !isAlwaysSent(cluster, options)
  const batch = writeBatch(cluster, definitions, {
    async write(on, definition, known) {
      const unchanged =
        known ??
        (isPlain(args) && !extras.translate && !extras.adopt
          ? await on.takeUnchanged(subjectOf(definition, args, ctx))
          : undefined)
      return perform(on, definition, args, { ...options, unchanged }, ctx)
    },
    skipUnchanged: isMany ? dryRunsOf(cluster, args, options) : undefined,
    // Each object is waited for before the next is written.
    manifestOf: args.wait ? undefined : definition => definition,
    // A CRD or an admission policy affects other writes, and during a wait anything may happen.
    isStaleAfter: ({ changed, result }) => changed && (args.wait || !textAt(result, 'metadata', 'namespace')),
    isLast: ({ error }) => Boolean(error) && !args.continue_on_error,
  })
  const reports: Report[] = []
  for await (const report of batch) reports.push(report)
  const failure = args.continue_on_error ? undefined : reports.find(report => report.error)
  if (failure) return { ...omit(failure, 'error'), ...objectAt(failure.error), ...totalOf(reports), failed: true }
  const [first, second] = reports
  return first && !second ? first : { ...totalOf(reports), result: { results: reports } }
}

/** A task with many objects reads them together anyway. */
export async function readK8sAhead(args: Args, ctx: ModuleContext): Promise<boolean> {
  const given = isPlain(args) && !isUrl(args.src ?? '') ? ((await definitionsOf(args, ctx)) ?? [{}]) : []
  if (given.length === 0 || given.length >= MIN_TO_PREFETCH) return false
  const cluster = await ctx.cluster(connectionOf(args, ctx))
  const options: ConvergeOptions = { ...writeOptionsOf(args, ctx), only: 'update', recreate: false }
  const start = (definition: JsonObject): boolean =>
    cluster.readAhead(subjectOf(definition, args, ctx), async on => {
      const resource = await on.require(textAt(definition, 'apiVersion'), textAt(definition, 'kind') ?? '')
      const { target, manifest } = placeIn(resource, definition, args)
      requireNamespace(target)
      if (isProject(resource)) throw new InputError('A project takes no dry run.')
      return converge(on, target, manifest, options)
    })
  return given.map(definition => start(completed(definition, args))).includes(true)
}

const isPlain = ({ state, force, wait, label_selectors: selectors }: Args): boolean =>
  state === 'present' && !force && !wait && !selectors

/** All that decides what becomes of one object. */
const subjectOf = (definition: JsonObject, args: Args, ctx: ModuleContext): JsonObject => ({
  definition,
  namespace: args.namespace,
  isHashed: args.append_hash,
  options: JSON.stringify(writeOptionsOf(args, { ...ctx, warn: () => undefined })),
})

/** Undefined if the arguments alone name the object. */
async function definitionsOf(args: Args, ctx: ModuleContext): Promise<JsonObject[] | undefined> {
  if (args.template)
    return args.template.flatMap(({ file, content }) => readingRendered(() => manifestsIn(content, file)))
  if (args.src) return manifestsAt(args.src, ctx)
  if (args.resource_definition === undefined) return undefined
  const objects = readingRendered(() => manifestsIn(args.resource_definition, 'definition'))
  if (objects.length || !args.kind || !(args.name || args.label_selectors)) return objects
  if (args.state === 'absent' && !args.name) refuseBlankValue('resource_definition', objects)
  return [{}]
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
  const typed = { ...definition, apiVersion: definition.apiVersion ?? args.api_version, kind }
  // Metadata that was left out must stay distinct from metadata that came out blank.
  return Object.keys(metadata).length ? { ...typed, metadata } : typed
}

function placeIn(resource: Resource, definition: JsonObject, args: Args): Placed {
  const placed = place(resource, definition, args.namespace || undefined)
  return args.append_hash ? place(resource, withHashedName(placed.manifest), undefined) : placed
}

function dryRunsOf(cluster: Cluster, args: Args, options: Options): DryRun<JsonObject> {
  const quiet = cluster.withWarnings(() => undefined)
  const find = memoize(quiet.find.bind(quiet), (...names) => names.join(' '))
  const isSelected = labelMatcher(options.labelSelector)
  return {
    async locate(on, given) {
      const definition = (await options.translate?.(on, given, args.namespace ?? '')) ?? given
      const resource = await find(textAt(definition, 'apiVersion'), textAt(definition, 'kind') ?? '')
      return resource && isSelected(definition) ? placeIn(resource, definition, args) : undefined
    },
    write: (on, placed) => converge(on, placed.target, placed.manifest, withAdopter(options, placed)),
  }
}

async function perform(
  shared: Cluster,
  given: JsonObject,
  args: Args,
  options: Options,
  ctx: ModuleContext,
): Promise<Report> {
  const report: Report = { changed: false, result: {} }
  const warnings = new Set<string>()
  const cluster = shared.teeWarnings(message => warnings.add(message))
  let placed: Placed | undefined
  try {
    const definition = (await options.translate?.(cluster, given, args.namespace ?? '')) ?? given
    const [apiVersion, kind = ''] = [textAt(definition, 'apiVersion'), textAt(definition, 'kind')]
    const isAbsent = args.state === 'absent'
    // What the cluster does not serve cannot exist.
    const sought = { name: nameOf(definition), namespace: namespaceOf(definition) ?? args.namespace }
    const resource = await (isAbsent
      ? findToDelete(cluster, apiVersion, kind, sought)
      : cluster.require(apiVersion, kind))
    if (!resource) return { ...report, method: 'delete' }
    placed = placeIn(resource, definition, args)
    if (isAbsent && options.labelSelector) refuseBlankSelection(ctx, placed.target, given)
    await (isAbsent
      ? ensureAbsent(cluster, placed.target, options, report)
      : ensurePresent(cluster, placed, withAdopter(options, placed), report))
  } catch (error) {
    report.changed ||= error instanceof HalfDone
    report.error = failureReport(placed?.target, error, args.apply)
    if (cluster.signal.aborted && args.continue_on_error) throw error
  }
  return warnings.size ? { ...report, warnings: [...warnings] } : report
}

function withAdopter({ adopt, ...options }: Options, placed: Placed): Options {
  return adopt ? { ...options, adopter: live => Promise.resolve(adopt(placed, live, options)) } : options
}

function totalOf(reports: Report[]): ModuleResult {
  const diffs = reports.flatMap(({ diff }) => (diff ?? []) as JsonObject[])
  return { changed: reports.some(report => report.changed), diff: diffs.length ? diffs : undefined }
}
