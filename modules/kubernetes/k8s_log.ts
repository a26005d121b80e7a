import { CONNECTION_ARGUMENTS, connectionOf } from '../../src/families/kubernetes/arguments/connection.js'
import { OBJECT_ARGUMENTS, SELECTORS } from '../../src/families/kubernetes/arguments/object.js'
import { readLog, readSelectedLog } from '../../src/families/kubernetes/pod/logs.js'
import { defineModule } from '../../src/module/define.js'
import { InputError } from '../../src/values/input-error.js'

export default defineModule({
  name: 'k8s_log',
  summary: "Read a Pod's log",
  notes: [
    'For a workload, a Service or label_selectors, it reads the first matching Pod that is not being deleted.',
    "With no namespace, it looks in the context's.",
    'In check mode, the log of an object that an earlier task would have created is empty.',
  ],
  arguments: {
    ...OBJECT_ARGUMENTS,
    kind: { ...OBJECT_ARGUMENTS.kind, default: 'Pod' },
    label_selectors: {
      ...SELECTORS,
      description: 'In place of name: label selectors, all of which the Pod must match.',
    },
    container: { type: 'str', description: 'The container. Needed where the Pod has several.' },
    all_containers: { type: 'bool', description: "Every container's log, one after another." },
    since_seconds: { type: 'str', description: 'Only what was written in the last so many seconds.' },
    tail_lines: { type: 'int', description: 'Only the last so many lines; 0 means all.' },
    previous: { type: 'bool', default: false, description: "The log from before the container's last restart." },
    ...CONNECTION_ARGUMENTS,
  },
  exclusive: [['container', 'all_containers']],
  supportsCheckMode: true,
  returns: { log: 'The log.', log_lines: 'The log, split at each newline. A final newline leaves an empty last item.' },
  examples: `
- k8s_log:
    api_version: batch/v1
    kind: Job
    namespace: shop
    name: migrate
    tail_lines: 20
  register: migration`,

  async run(args, ctx) {
    const { name } = args
    const selector = args.label_selectors.join(',')
    if (name && selector) throw new InputError('Only one of name or label_selectors can be provided')
    const cluster = await ctx.cluster(connectionOf(args, ctx))
    const resource = await cluster.require(args.api_version, args.kind)
    if (!name && !resource.subresources.includes('log'))
      throw new InputError('name must be provided for resources that do not support the log subresource')
    if (!name && !selector)
      throw new InputError('name must be provided for resources that do not support namespaced base url')

    const namespace = args.namespace || cluster.ownNamespace
    const options = {
      container: args.container,
      allContainers: args.all_containers,
      previous: args.previous,
      sinceSeconds: args.since_seconds,
      tailLines: args.tail_lines || undefined,
    }
    const log = name
      ? await readLog(cluster, { resource, namespace, name }, options)
      : await readSelectedLog(cluster, namespace, selector, options)
    return { log, log_lines: log.split('\n') }
  },
})
