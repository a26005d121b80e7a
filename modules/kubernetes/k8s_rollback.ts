import { refuseBlank } from '../../src/families/kubernetes/arguments/blank.js'
import { CONNECTION_ARGUMENTS, connectionOf } from '../../src/families/kubernetes/arguments/connection.js'
import { OBJECT_ARGUMENTS, SELECTORS } from '../../src/families/kubernetes/arguments/object.js'
import { failureOf, reportOf } from '../../src/families/kubernetes/results.js'
import { historyOf, rollBack, type Rollback } from '../../src/families/kubernetes/rollback.js'
import { select } from '../../src/families/kubernetes/select.js'
import { requireNamespace } from '../../src/kube/object/manifests.js'
import { targetOf } from '../../src/kube/object/resource.js'
import { defineModule, type ModuleResult } from '../../src/module/define.js'
import { InputError } from '../../src/values/input-error.js'

export default defineModule({
  name: 'k8s_rollback',
  summary: 'Return Deployments or DaemonSets to their previous revision',
  notes: ['A rollback creates a new revision, so a second one undoes the first.'],
  arguments: {
    ...OBJECT_ARGUMENTS,
    kind: { ...OBJECT_ARGUMENTS.kind, required: true, description: 'Deployment or DaemonSet.' },
    label_selectors: { ...SELECTORS, description: 'Roll back what matches all of these.' },
    field_selectors: { ...SELECTORS, description: 'Likewise, for fields.' },
    ...CONNECTION_ARGUMENTS,
  },
  supportsCheckMode: true,
  returns: { rollback_info: 'For each object: changed, method, body (the patch) and resources (the object).' },
  examples: `
- k8s_rollback: {api_version: apps/v1, kind: Deployment, namespace: shop, name: web}`,

  async run(args, ctx) {
    const { name, namespace } = args
    const [labelSelector, fieldSelector] = [args.label_selectors.join(','), args.field_selectors.join(',')]
    const cluster = await ctx.cluster(connectionOf(args, ctx))
    const resource = await cluster.require(args.api_version, args.kind)
    historyOf(resource)
    requireNamespace({ resource, namespace, name: name ?? '' })
    if (!name && !labelSelector.trim() && !fieldSelector.trim())
      throw new InputError(`Say which ${resource.kind} to roll back, with name, label_selectors or field_selectors.`)
    if (!name) refuseBlank(ctx, 'name', 'label_selectors', 'field_selectors')

    const rollbacks: Rollback[] = []
    const total = (): ModuleResult => ({ ...reportOf(rollbacks), rollback_info: rollbacks.map(infoOf) })
    for (const object of await select(cluster, resource, { namespace, name, labelSelector, fieldSelector })) {
      const target = targetOf(resource, object)
      try {
        const rollback = await rollBack(cluster, target)
        if (!rollback.patch) ctx.warn(`No rollout history found for resource ${resource.kind}/${target.name}`)
        rollbacks.push(rollback)
      } catch (error) {
        return { ...total(), ...failureOf(target, error) }
      }
    }
    return total()
  },
})

const infoOf = ({ changed, patch, after }: Rollback): ModuleResult =>
  patch ? { changed, method: 'patch', body: patch, resources: after } : { changed }
