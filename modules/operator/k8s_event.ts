import { CONNECTION_ARGUMENTS, connectionOf } from '../../src/families/kubernetes/arguments/connection.js'
import { reportOf } from '../../src/families/kubernetes/results.js'
import type { Cluster } from '../../src/kube/cluster.js'
import { uidOf, versionOf } from '../../src/kube/object/resource.js'
import { explaining } from '../../src/kube/write/explain.js'
import { readThenWrite } from '../../src/kube/write/read-then-write.js'
import { defineModule } from '../../src/module/define.js'
import type { ArgumentSchema, Arguments } from '../../src/module/schema.js'
import { numberAt, type JsonObject } from '../../src/values/json.js'

const ARGUMENTS = {
  name: { type: 'str', required: true, description: "The Event's name." },
  namespace: { type: 'str', required: true, description: 'Its namespace.' },
  message: { type: 'str', required: true, description: 'What happened, for people.' },
  reason: { type: 'str', required: true, description: 'The same in one CamelCase word.' },
  type: { type: 'str', choices: ['Normal', 'Warning'], description: 'How it is shown.' },
  reportingComponent: { type: 'str', description: 'The controller that reports it.' },
  source: {
    type: 'dict',
    description: 'Where it comes from.',
    options: { component: { type: 'str', required: true, description: "The component's name." } },
  },
  involvedObject: {
    type: 'dict',
    description: 'The object that it is about.',
    options: {
      apiVersion: { type: 'str', required: true, description: 'Its API version.' },
      kind: { type: 'str', required: true, description: 'Its kind.' },
      name: { type: 'str', required: true, description: 'Its name.' },
      namespace: { type: 'str', required: true, description: 'Its namespace.' },
    },
  },
  appendTimestamp: { type: 'bool', description: 'Add the time to the name, so that each run makes a new Event.' },
  state: { type: 'str', default: 'present', choices: ['present', 'absent'], description: 'No effect.' },
  merge_type: { type: 'list', elements: 'str', description: 'No effect.' },
  ...CONNECTION_ARGUMENTS,
} as const satisfies ArgumentSchema

export default defineModule({
  name: 'k8s_event',
  summary: 'Record an Event',
  notes: ['Each run is a change: with the same name and reason, it adds 1 to `count`.'],
  arguments: ARGUMENTS,
  supportsCheckMode: true,
  returns: { result: 'The Event as the server has it.' },
  examples: `
- operator_sdk.util.k8s_event:
    namespace: shop
    name: orders-migrated
    type: Normal
    reason: Migrated
    message: The schema is at version 17
    involvedObject: {apiVersion: v1, kind: Service, namespace: shop, name: orders}`,

  async run(args, ctx) {
    const { namespace, message, reason, type = null, source = null, reportingComponent = null } = args
    const cluster = await ctx.cluster(connectionOf(args, ctx))
    const now = new Date().toISOString()
    const name = args.appendTimestamp ? `${args.name}.${now.replace('T', ' ').replace('Z', '000+00:00')}` : args.name
    const target = { resource: await cluster.require('v1', 'Event'), namespace, name }
    const involvedObject = await referenceTo(cluster, args)
    const lastTimestamp = now.replace(/\.\d+/, '')
    const event = { message, reason, type, source, reportingComponent, involvedObject, lastTimestamp }

    const writing = readThenWrite(cluster, target, (live, beforeUnconfirmed) => {
      const first = { ...event, count: 1, firstTimestamp: lastTimestamp }
      if (!live)
        return { verb: 'create', body: { apiVersion: 'v1', kind: 'Event', metadata: { name, namespace }, ...first } }
      // A write whose answer was lost must not count twice.
      const earlier = beforeUnconfirmed ?? live
      const count = (numberAt(earlier, 'count') ?? 0) + 1
      return { verb: 'patch', type: 'merge', body: earlier.reason === reason ? { ...event, count } : first }
    })
    const change = await explaining(target, writing)
    return { ...reportOf([change]), result: change.after }
  },
})

/** `kubectl describe` finds an object's Events by its uid. The server wants at least the Event's own namespace. */
async function referenceTo(cluster: Cluster, args: Arguments<typeof ARGUMENTS>): Promise<JsonObject> {
  if (!args.involvedObject) return { namespace: args.namespace }
  const { apiVersion, kind, name, namespace } = args.involvedObject
  const resource = await cluster.find(apiVersion, kind)
  const live =
    resource && (await cluster.store.get({ resource, name, namespace: resource.namespaced ? namespace : undefined }))
  return { ...args.involvedObject, uid: uidOf(live) ?? null, resourceVersion: versionOf(live) ?? null }
}
