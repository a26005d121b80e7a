import { CONNECTION_ARGUMENTS, connectionOf } from '../../src/families/kubernetes/arguments/connection.js'
import {
  HIDDEN_FIELDS_ARGUMENT,
  OBJECT_ARGUMENTS,
  SELECTORS,
  WAIT_ARGUMENTS,
  pathsOf,
  waitOf,
} from '../../src/families/kubernetes/arguments/object.js'
import { readObjects } from '../../src/families/kubernetes/info.js'
import { withoutFields } from '../../src/kube/object/field-paths.js'
import { describeNearMiss } from '../../src/kube/unserved.js'
import { defineModule } from '../../src/module/define.js'

export default defineModule({
  name: 'k8s_info',
  summary: 'Read Kubernetes objects',
  notes: ['With no namespace, it looks in all of them.', 'A wait that finds nothing in time warns, and does not fail.'],
  arguments: {
    ...OBJECT_ARGUMENTS,
    kind: { ...OBJECT_ARGUMENTS.kind, required: true },
    label_selectors: { ...SELECTORS, description: 'Label selectors, all of which must match.' },
    field_selectors: { ...SELECTORS, description: 'Field selectors, all of which must match.' },
    ...HIDDEN_FIELDS_ARGUMENT,
    ...WAIT_ARGUMENTS,
    wait: { ...WAIT_ARGUMENTS.wait, description: 'Wait until something is found, and all that is found is ready.' },
    ...CONNECTION_ARGUMENTS,
  },
  supportsCheckMode: true,
  returns: { resources: 'The objects found, if any.', api_found: 'Whether the cluster serves the kind.' },
  examples: `
- k8s_info:
    kind: Pod
    namespace: shop
    label_selectors: [app=web]
  register: pods`,

  async run(args, ctx) {
    const hidden = pathsOf(args.hidden_fields)
    const cluster = await ctx.cluster(connectionOf(args, ctx))
    const resource = await cluster.find(args.api_version, args.kind)
    if (!resource) {
      // Playbooks ask like this to learn what a cluster serves, so a near miss is no failure here.
      const nearMiss = await describeNearMiss(cluster, args.api_version, args.kind)
      if (nearMiss) ctx.warn(nearMiss)
      const msg = `Failed to find API for resource with apiVersion "${args.api_version}" and kind "${args.kind}"`
      return { api_found: false, resources: [], msg }
    }
    const [labelSelector, fieldSelector] = [args.label_selectors.join(','), args.field_selectors.join(',')]
    const selection = { name: args.name, namespace: args.namespace, labelSelector, fieldSelector }
    const { objects, failure } = await readObjects(cluster, resource, selection, waitOf(args, ctx))
    const resources = objects.map(object => withoutFields(object, hidden))
    return { api_found: true, resources, ...(failure && { failed: true, msg: failure }) }
  },
})
