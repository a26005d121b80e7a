import { api, newNamespace, uniqueName } from '../cluster.js'

/** Keeps other tests' DaemonSets off a test's node. */
export const KEEP_OFF = { key: 'test/private', effect: 'NoSchedule' }

/** A node that is only an object, with a namespace for its pods. Nothing tends them, so an evicted one lingers. */
export async function newNode(t, spec = {}) {
  const [name, namespace] = [uniqueName(), await newNamespace()]
  const url = `/api/v1/nodes/${name}`
  await api('POST', '/api/v1/nodes', { metadata: { name }, spec: { taints: [KEEP_OFF], ...spec } })
  t.teardown(() => api('DELETE', url))
  // Pods are refused until the namespace has this account, which its controller may or may not have created yet.
  await namespace.create('serviceaccounts', { metadata: { name: 'default' } }).catch(() => undefined)
  async function addPod(pod, { metadata = {}, spec: podSpec = {}, phase = 'Running' } = {}) {
    await namespace.create('pods', {
      metadata: { name: pod, labels: { app: 'web' }, ...metadata },
      spec: { nodeName: name, containers: [{ name: 'app', image: 'app:1' }], ...podSpec },
    })
    const conditions = [{ type: 'Ready', status: phase === 'Running' ? 'True' : 'False' }]
    return namespace.patch('pods', `${pod}/status`, { status: { phase, conditions } })
  }
  return { name, namespace, addPod, get: () => api('GET', url) }
}
