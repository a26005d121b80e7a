import sortBy from 'lodash/sortBy.js'
import type { Cluster } from '../../../kube/cluster.js'
import { nameOf, objectPath, targetOf, type Target } from '../../../kube/object/resource.js'
import { messageOf } from '../../../values/input-error.js'
import { dig, objectAt, objectsAt, textAt, type JsonObject } from '../../../values/json.js'
import { podSelectorOf } from '../../kubernetes/pod/logs.js'

const QUERY = { tailLines: '100', limitBytes: '32768' }
const TIMEOUT_MS = 10_000

/** The end of each container's log in a Pod, or in a Job's newest Pod. It only adds to a report, so it never fails. */
export async function readHookLogs(shared: Cluster, target: Target, object: JsonObject): Promise<string> {
  const cluster = shared.until(AbortSignal.any([shared.signal, AbortSignal.timeout(TIMEOUT_MS)]))
  const unread = (error: unknown): string => `(no log: ${messageOf(error)})`
  try {
    const resource = await cluster.require('v1', 'Pod')
    const labelSelector = target.resource.kind === 'Pod' ? undefined : podSelectorOf(target, object)
    const pods = labelSelector
      ? await cluster.store.list(resource, { namespace: target.namespace, labelSelector })
      : [object]
    const pod = sortBy(pods, each => textAt(each, 'metadata', 'creationTimestamp')).at(-1)
    if (!pod) return '(no log: it has no pods)'
    const path = objectPath({ ...targetOf(resource, pod), subresource: 'log' })
    const logs = ['initContainerStatuses', 'containerStatuses']
      .flatMap(key => objectsAt(pod, 'status', key))
      .map(async status => {
        const container = textAt(status, 'name')
        const waiting = objectAt(status, 'state', 'waiting')
        const heading = `Log of ${nameOf(pod)}, container ${container}:`
        if (waiting.reason && !dig(status, 'lastState', 'terminated'))
          return `${heading} it has not started (${[waiting.reason, waiting.message].filter(Boolean).map(String).join(': ')})`
        const log = await cluster.api.once({ path, query: { ...QUERY, container }, accept: '*/*' }).catch(unread)
        return `${heading}\n${log.trimEnd()}`
      })
    return (await Promise.all(logs)).join('\n') || `(no log: ${nameOf(pod)} has not started)`
  } catch (error) {
    return unread(error)
  }
}
