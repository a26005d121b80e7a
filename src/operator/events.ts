import type { Cluster } from '../kube/cluster.js'
import { nameOf, namespaceOf, uidOf } from '../kube/object/resource.js'
import type { JsonObject } from '../values/json.js'
import type { ObjectChange } from './writes.js'

/** The most that an Event's note may hold. */
const LONGEST_MESSAGE = 1024

export interface Happening {
  type: 'Normal' | 'Warning'
  reason: string
  message: string
}

export const describeChanges = (changes: ObjectChange[]): string =>
  changes
    .map(({ object, action, fields }) => `${object} ${action}${fields ? ` (${fields.join(', ')})` : ''}`)
    .join('; ')

/** Records an Event about a resource. Those of a cluster-scoped one go to the namespace `default`. */
export async function recordEvent(
  cluster: Cluster,
  about: JsonObject,
  { type, reason, message }: Happening,
): Promise<void> {
  const [name, namespace, time] = [nameOf(about), namespaceOf(about), new Date().toISOString().replace(/\.\d+/, '')]
  const body = {
    metadata: {
      generateName: `${
        name
          .slice(0, 50)
          .replace(/[^a-z\d]+/g, '-')
          .replace(/^-|-$/g, '') || 'resource'
      }-`,
    },
    involvedObject: { apiVersion: about.apiVersion, kind: about.kind, name, namespace, uid: uidOf(about) },
    type,
    reason,
    message: message.length > LONGEST_MESSAGE ? `${message.slice(0, LONGEST_MESSAGE - 3).toWellFormed()}...` : message,
    source: { component: 'trueup' },
    firstTimestamp: time,
    lastTimestamp: time,
    count: 1,
  }
  const resource = await cluster.require('v1', 'Event')
  await cluster.write({ resource, namespace: namespace ?? 'default', name: '' }, { verb: 'create', body })
}
