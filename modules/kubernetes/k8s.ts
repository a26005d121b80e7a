import type { Cluster } from '../../src/kube/cluster.js'
import { converge, remove } from '../../src/kube/converge.js'
import { diffOf } from '../../src/kube/diff.js'
import { ApiError } from '../../src/kube/errors.js'
import { explainFailure } from '../../src/kube/failure.js'
import { manifestsIn, place, requireNamespace, type Placed } from '../../src/kube/manifests.js'
import { HalfDone } from '../../src/kube/recreate.js'
import { describe, targetOf } from '../../src/kube/resource.js'
import { labelMatcher } from '../../src/kube/selector.js'
import type { Change } from '../../src/kube/write-path.js'
import { CONNECTION_ARGUMENTS, connectionOf } from '../../src/module/connection-arguments.js'
import { defineModule, type ModuleContext, type ModuleResult } from '../../src/module/define.js'
import { OBJECT_ARGUMENTS } from '../../src/module/object-arguments.js'
import type { ArgumentSchema, Arguments } from '../../src/module/schema.js'
import { InputError, messageOf } from '../../src/values/input-error.js'
import { objectAt, textAt, type Json, type JsonObject } from '../../src/values/json.js'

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
  src: { type: 'path', description: 'A file of manifests.' },
  ...OBJECT_ARGUMENTS,
  apply: {
    type: 'bool',
    default: false,
    description: 'Also remove what the last apply set and this one leaves out, as kubectl apply does.',
  },
  force: { type: 'bool', default: false, description: 'Replace an existing object whole. It is not deleted.' },
  label_selectors: { type: 'list', elements: 'str', description: 'Act only on the objects that match all of these.' },
  ...CONNECTION_ARGUMENTS,
} as const satisfies ArgumentSchema

type Args = Arguments<typeof ARGUMENTS>

export default defineModule({
  name: 'k8s',
  summary: 'Create, update or delete Kubernetes objects',
  notes: ['A field in a definition wins over the argument of the same name.'],
  arguments: ARGUMENTS,
  exclusive: [['resource_definition', 'src']],
  requiredOneOf: [['resource_definition', 'src', 'kind']],
  supportsCheckMode: true,
  returns: {
    result:
      'The object as the server has it. For several objects, {results: [...]}, each with changed, method and result.',
    method: 'create, update, apply, replace or delete.',
  },
  examples: `
- k8s: {kind: Namespace, name: shop}

- k8s:
    namespace: shop
    apply: true
    src: manifests.yml`,

  async run(args, ctx) {
    const definitions = loadDefinitions(args, ctx)
    const cluster = await ctx.cluster(connectionOf(args, ctx))
    const results: ModuleResult[] = []
    for (const definition of definitions) {
      const result = await perform(cluster, definition, args, ctx)
      results.push(result)
      if (result.failed) return { ...result, ...totalOf(results) }
    }
    return results.length === 1 && results[0] ? results[0] : { ...totalOf(results), result: { results } }
  },
})

function totalOf(results: ModuleResult[]): ModuleResult {
  const diffs = results.flatMap(({ diff }): Json[] => (Array.isArray(diff) ? diff : diff ? [diff] : []))
  return { changed: results.some(result => result.changed), diff: diffs.length ? diffs : undefined }
}

function loadDefinitions(args: Args, ctx: ModuleContext): JsonObject[] {
  const file = args.src && ctx.files.find(args.src)
  const given = file
    ? manifestsIn(ctx.files.readSourceText(file), file)
    : manifestsIn(args.resource_definition, 'definition')
  const fromArguments = given.length === 0 && !file && args.kind
  return (fromArguments ? [{}] : given).map((definition: JsonObject) => {
    const kind = definition.kind ?? args.kind
    if (typeof kind !== 'string') throw new InputError("An object has no kind. Add one, or set the 'kind' argument.")
    const metadata = { ...(args.name ? { name: args.name } : {}), ...objectAt(definition, 'metadata') }
    return { ...definition, apiVersion: definition.apiVersion ?? args.api_version, kind, metadata }
  })
}

async function perform(
  cluster: Cluster,
  definition: JsonObject,
  args: Args,
  ctx: ModuleContext,
): Promise<ModuleResult> {
  const [apiVersion, kind = ''] = [textAt(definition, 'apiVersion'), textAt(definition, 'kind')]
  let placed: Placed | undefined
  try {
    // What the cluster does not serve cannot exist.
    const resource = await (args.state === 'absent'
      ? cluster.find(apiVersion, kind)
      : cluster.require(apiVersion, kind))
    if (!resource) return { changed: false, method: 'delete', result: {} }
    placed = place(resource, definition, args.namespace || undefined)
    return await (args.state === 'absent' ? ensureAbsent : ensurePresent)(cluster, placed, args, ctx)
  } catch (error) {
    const msg = placed ? explainFailure(placed.target, error) : messageOf(error)
    const answer = error instanceof ApiError ? { status: error.status, reason: error.reason } : {}
    return { changed: error instanceof HalfDone, failed: true, msg, ...answer }
  }
}

async function ensurePresent(
  cluster: Cluster,
  { target, manifest }: Placed,
  args: Args,
  ctx: ModuleContext,
): Promise<ModuleResult> {
  if (!labelMatcher(args.label_selectors?.join(','))(manifest)) {
    const named = `kind=${target.resource.kind},name=${target.name},namespace=${target.namespace ?? 'None'}`
    return { changed: false, result: {}, msg: `resource '${named}' filtered by label_selectors.` }
  }
  requireNamespace(target)
  const method = args.apply ? 'apply' : args.force ? 'replace' : 'merge'
  const change = await converge(cluster, target, manifest, {
    method,
    only: args.state === 'patched' ? 'update' : undefined,
  })
  if (!change.after) {
    ctx.warn(`${describe(target)} was not found, and with state: patched it is not created.`)
    return { changed: false, result: {} }
  }
  const updatedBy = method === 'merge' ? 'update' : method
  return { ...outcomeOf(change, ctx), method: change.before || args.apply ? updatedBy : 'create', result: change.after }
}

async function ensureAbsent(
  cluster: Cluster,
  { target }: Placed,
  args: Args,
  ctx: ModuleContext,
): Promise<ModuleResult> {
  const { resource, namespace, name } = target
  const labelSelector = args.label_selectors?.join(',').trim()
  if (!name && !labelSelector) {
    ctx.warn(`Neither a name nor label_selectors says which ${resource.kind} to delete, so none is.`)
    return { changed: false, method: 'delete', result: {} }
  }
  requireNamespace(target)
  const matches = labelSelector ? await cluster.store.list(resource, { namespace, labelSelector }) : undefined
  const targets = matches?.map(object => targetOf(resource, object)).filter(each => !name || each.name === name) ?? [
    target,
  ]
  const changes: Change[] = []
  for (const each of targets) changes.push(await remove(cluster, each))
  const answers = changes.map(change => change.answer ?? {})
  const total = totalOf(changes.map(change => outcomeOf(change, ctx)))
  return { ...total, method: 'delete', result: name || answers.length === 0 ? (answers[0] ?? {}) : answers }
}

const outcomeOf = (change: Change, ctx: ModuleContext): ModuleResult => ({
  changed: change.changed,
  diff: change.changed && ctx.diffMode ? diffOf(change) : undefined,
})
