import { nameOf } from '../../src/kube/resource.js'
import { CONNECTION_ARGUMENTS, connectionOf } from '../../src/module/connection-arguments.js'
import { defineModule } from '../../src/module/define.js'
import { OBJECT_ARGUMENTS } from '../../src/module/object-arguments.js'

export default defineModule({
  name: 'k8s_info',
  summary: 'Read Kubernetes objects',
  notes: ['With no namespace, it looks in all of them.'],
  arguments: {
    ...OBJECT_ARGUMENTS,
    kind: { ...OBJECT_ARGUMENTS.kind, required: true },
    label_selectors: {
      type: 'list',
      elements: 'str',
      default: [],
      description: 'Label selectors, all of which must match.',
    },
    field_selectors: {
      type: 'list',
      elements: 'str',
      default: [],
      description: 'Field selectors, all of which must match.',
    },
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
    const cluster = await ctx.cluster(connectionOf(args, ctx))
    const resource = await cluster.find(args.api_version, args.kind)
    if (!resource) {
      const msg = `Failed to find API for resource with apiVersion "${args.api_version}" and kind "${args.kind}"`
      return { api_found: false, resources: [], msg }
    }
    const { name } = args
    const namespace = resource.namespaced ? args.namespace : undefined
    if (name && (namespace || !resource.namespaced)) {
      const object = await cluster.store.get({ resource, namespace, name })
      return { api_found: true, resources: object ? [object] : [] }
    }
    const [labelSelector, fieldSelector] = [args.label_selectors.join(','), args.field_selectors.join(',')]
    const objects = await cluster.store.list(resource, { namespace, labelSelector, fieldSelector })
    return { api_found: true, resources: objects.filter(object => !name || nameOf(object) === name) }
  },
})
