import { refuseBlank, refuseBlankSelection, refuseBlankValue } from '../../src/families/kubernetes/arguments/blank.js'
import { CONNECTION_ARGUMENTS, connectionOf } from '../../src/families/kubernetes/arguments/connection.js'
import { OBJECT_ARGUMENTS, SELECTORS, WAIT_ARGUMENTS } from '../../src/families/kubernetes/arguments/object.js'
import { SOLE_DEFINITION_ARGUMENTS, soleDefinitionOf } from '../../src/families/kubernetes/manifest-sources.js'
import { failureOf, reportOf } from '../../src/families/kubernetes/results.js'
import { isJob, scale, type Scaling } from '../../src/families/kubernetes/scale.js'
import { select } from '../../src/families/kubernetes/select.js'
import type { Cluster } from '../../src/kube/cluster.js'
import { place } from '../../src/kube/object/manifests.js'
import { describe, targetOf, type Target } from '../../src/kube/object/resource.js'
import { awaitReady } from '../../src/kube/wait/ready.js'
import { explainFailure } from '../../src/kube/write/explain.js'
import { defineModule, type ModuleContext, type ModuleResult } from '../../src/module/define.js'
import type { ArgumentSchema, Arguments } from '../../src/module/schema.js'
import { InputError } from '../../src/values/input-error.js'
import { objectAt, textAt, type JsonObject } from '../../src/values/json.js'

const ARGUMENTS = {
  ...OBJECT_ARGUMENTS,
  ...SOLE_DEFINITION_ARGUMENTS,
  label_selectors: { ...SELECTORS, description: 'Scale what matches all of these.' },
  replicas: { type: 'int', required: true, description: 'The count to set. For a Job, its parallelism.' },
  current_replicas: { type: 'int', description: 'Scale only an object that has this count now.' },
  resource_version: { type: 'str', description: 'Scale only an object that is at this version.' },
  continue_on_error: { type: 'bool', default: false, description: 'Among several objects, go on past one that fails.' },
  wait: { type: 'bool', default: true, description: 'Wait until what was scaled is ready.' },
  wait_timeout: { ...WAIT_ARGUMENTS.wait_timeout, default: 20 },
  wait_sleep: WAIT_ARGUMENTS.wait_sleep,
  ...CONNECTION_ARGUMENTS,
} as const satisfies ArgumentSchema

type Args = Arguments<typeof ARGUMENTS>

export default defineModule({
  name: 'k8s_scale',
  summary: 'Set the number of replicas of workloads',
  notes: ['With no name and no selector, it scales every object of the kind.'],
  arguments: ARGUMENTS,
  exclusive: [['resource_definition', 'src']],
  supportsCheckMode: true,
  returns: {
    result: 'The object as the server has it.',
    duration: 'The seconds waited.',
    results: 'For several objects: changed, result and duration for each.',
    errors: 'With continue_on_error: what failed.',
  },
  examples: `
- k8s_scale: {kind: Deployment, namespace: shop, name: web, replicas: 3}

- k8s_scale:
    kind: StatefulSet
    namespace: shop
    label_selectors: [tier=cache]
    replicas: 0
    wait_timeout: 60`,

  async run(args, ctx) {
    const definition = await soleDefinitionOf(args, ctx)
    const cluster = await ctx.cluster(connectionOf(args, ctx))
    const targets = await targetsOf(cluster, definition, args, ctx)
    const preconditions = { currentReplicas: args.current_replicas, resourceVersion: args.resource_version }
    const scalings: Scaling[] = []
    const errors: JsonObject[] = []
    const results: ModuleResult[] = []
    const total = (): ModuleResult => ({
      ...(targets.length > 1 ? { results } : (results[0] ?? { result: {}, duration: args.wait ? 0 : undefined })),
      ...reportOf(scalings),
      errors: errors.length ? errors : undefined,
    })

    for (const target of targets) {
      try {
        const scaling = await scale(cluster, target, args.replicas, preconditions)
        if (scaling.unmet) ctx.warn(`${scaling.unmet} for ${describe(target)}.`)
        scalings.push(scaling)
        results.push({ changed: scaling.changed, result: scaling.after, duration: args.wait ? 0 : undefined })
      } catch (error) {
        if (targets.length === 1 || !args.continue_on_error) return { ...total(), ...failureOf(target, error) }
        errors.push({ error: explainFailure(target, error), failed: true })
      }
    }

    // All are scaled before any is waited for, so that they roll side by side under one deadline.
    const deadline = Date.now() + args.wait_timeout * 1000
    for (const [index, { changed, target }] of scalings.entries()) {
      if (!changed || ctx.checkMode || isJob(target.resource)) continue
      const { failed, msg, ...outcome } = await readScaled(cluster, target, args.wait ? deadline : undefined, ctx)
      results[index] = { ...results[index], ...outcome }
      if (failed) return { ...total(), failed, msg }
    }
    return total()
  },
})

async function targetsOf(cluster: Cluster, definition: JsonObject, args: Args, ctx: ModuleContext): Promise<Target[]> {
  const kind = textAt(definition, 'kind') ?? args.kind
  if (!kind) throw new InputError("Nothing says what to scale. Set the 'kind' argument, or give a definition.")
  const resource = await cluster.require(textAt(definition, 'apiVersion') ?? args.api_version, kind)
  const metadata = { name: args.name, ...objectAt(definition, 'metadata') }
  const { target } = place(resource, { metadata }, args.namespace || undefined)
  if (!target.name) refuseBlank(ctx, 'current_replicas', 'resource_version')
  if (!target.name && args.resource_definition) refuseBlankValue('resource_definition', definition)
  refuseBlankSelection(ctx, target, definition)
  const labelSelector = args.label_selectors.join(',')
  const objects = await select(cluster, resource, { namespace: target.namespace, name: target.name, labelSelector })
  if (objects.length === 0 && target.name && !labelSelector)
    throw new InputError(`Failed to retrieve requested object: ${describe(target)} was not found.`)
  return objects.map(object => targetOf(resource, object))
}

/** The scale subresource does not answer with the object, so it is read again: once ready, if there is a deadline. */
async function readScaled(
  cluster: Cluster,
  target: Target,
  deadline: number | undefined,
  ctx: ModuleContext,
): Promise<ModuleResult> {
  try {
    if (deadline === undefined) return { result: await cluster.store.get(target) }
    const { objects, duration, failure } = await awaitReady(cluster, target, {
      timeoutMs: deadline - Date.now(),
      progress: message => ctx.progress(message),
    })
    const ending = failure?.includes('Timed out') ? 'timed out' : 'failed'
    return {
      result: objects[0],
      duration,
      ...(failure && { failed: true, msg: `Resource scaling ${ending}. ${failure}` }),
    }
  } catch (error) {
    return failureOf(target, error)
  }
}
