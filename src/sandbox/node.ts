import { setTimeout as sleep } from 'node:timers/promises'
import type { Api } from '../kube/client/api.js'
import { watchObjects } from '../kube/client/watch.js'
import { hasStatus } from '../kube/object/errors.js'
import { nameOf, objectPath, targetOf, type Resource } from '../kube/object/resource.js'
import { conditionOf } from '../kube/object/status.js'
import { messageOf } from '../values/input-error.js'
import { dig, objectAt, objectsAt, textAt, type JsonObject } from '../values/json.js'
import { nextPodStatus } from './pod-status.js'

const NODE = 'sandbox'
const LABELS: JsonObject = { 'kubernetes.io/hostname': NODE, 'kubernetes.io/os': 'linux' }
const NODE_PATH = `/api/v1/nodes/${NODE}`
const LEASES = '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases'
const HEARTBEAT_MS = 10_000
const MERGE_PATCH = { method: 'PATCH', contentType: 'application/merge-patch+json' } as const

const core = (kind: string, namespaced: boolean): Resource => {
  const plural = `${kind.toLowerCase()}s`
  return { apiVersion: 'v1', group: '', kind, plural, aliases: [], namespaced, verbs: [], subresources: [] }
}
const PODS = core('Pod', true)

/** Registers a node that runs nothing. It plays scheduler and kubelet through API calls, so that rollouts finish. */
export async function startNode(api: Api): Promise<void> {
  const resources = { cpu: '64', memory: '256Gi', pods: '10000' }
  const status = { capacity: resources, allocatable: resources }
  await api.json({ method: 'POST', path: '/api/v1/nodes', body: { metadata: { name: NODE, labels: LABELS }, status } })
  await api.json({
    method: 'POST',
    path: LEASES,
    body: { metadata: { name: NODE }, spec: { holderIdentity: NODE, leaseDurationSeconds: 40 } },
  })
  await heartbeat(api)
  // Admission taints a new node as not ready, and the controller takes some seconds to notice otherwise.
  const node = await api.json({ ...MERGE_PATCH, path: NODE_PATH, body: { spec: { taints: null } } })

  const seen: Seen = { node, pods: [], handled: new WeakSet() }
  void runForever(api, () => heartbeat(api).then(() => sleep(HEARTBEAT_MS)))
  void runForever(api, async () => {
    for await (seen.pods of watchObjects(api, PODS, {})) await syncPods(api, seen)
  })
  void runForever(api, async () => {
    for await ([seen.node] of watchObjects(api, core('Node', false), { fieldSelector: `metadata.name=${NODE}` }))
      await syncPods(api, seen)
  })
}

interface Seen {
  node: JsonObject | undefined
  pods: JsonObject[]
  /** Versions of pods that have been acted on; the watch brings a new object for each change. */
  handled: WeakSet<JsonObject>
}

async function runForever(api: Api, work: () => Promise<unknown>): Promise<void> {
  while (!api.options.signal?.aborted) {
    await work().catch((error: unknown) => {
      console.error(`simulated node: ${messageOf(error)}`)
      return sleep(1000)
    })
  }
}

async function heartbeat(api: Api): Promise<void> {
  const now = new Date().toISOString()
  // A lease's time must have six fractional digits.
  await api.json({ ...MERGE_PATCH, path: `${LEASES}/${NODE}`, body: { spec: { renewTime: now.replace('Z', '000Z') } } })
  // The controller marks the node unknown after the machine has slept, and only the node can take that back.
  if (conditionOf(await api.json({ path: NODE_PATH }), 'Ready')?.status === 'True') return
  const ready = { type: 'Ready', status: 'True', reason: 'Simulated', lastHeartbeatTime: now, lastTransitionTime: now }
  await api.json({ ...MERGE_PATCH, path: `${NODE_PATH}/status`, body: { status: { conditions: [ready] } } })
}

async function syncPods(api: Api, { node, pods, handled }: Seen): Promise<void> {
  for (const pod of pods) {
    const boundTo = textAt(pod, 'spec', 'nodeName')
    if (handled.has(pod) || (boundTo ? boundTo !== NODE : !node || !fits(pod, node))) continue
    handled.add(pod)
    await advance(api, pod).catch((error: unknown) => {
      // The pod has changed meanwhile, and the watch will bring its next version.
      if (!hasStatus(error, 404, 409)) console.error(`simulated node: ${nameOf(pod)}: ${messageOf(error)}`)
    })
  }
}

function fits(pod: JsonObject, node: JsonObject): boolean {
  const selected = Object.entries(objectAt(pod, 'spec', 'nodeSelector')).every(
    ([key, value]) => dig(node, 'metadata', 'labels', key) === value,
  )
  const tolerates = (taint: JsonObject): boolean =>
    taint.effect === 'PreferNoSchedule' ||
    objectsAt(pod, 'spec', 'tolerations').some(({ key, operator, value }) =>
      operator === 'Exists' ? !key || key === taint.key : key === taint.key && value === taint.value,
    )
  const cordon = dig(node, 'spec', 'unschedulable') ? [{ key: 'node.kubernetes.io/unschedulable' }] : []
  return (
    selected &&
    !dig(pod, 'spec', 'schedulingGates') &&
    [...objectsAt(node, 'spec', 'taints'), ...cordon].every(tolerates)
  )
}

async function advance(api: Api, pod: JsonObject): Promise<void> {
  const path = objectPath(targetOf(PODS, pod))
  const uid = dig(pod, 'metadata', 'uid')
  const status = nextPodStatus(pod)
  if (!dig(pod, 'spec', 'nodeName')) {
    await api.json({
      method: 'POST',
      path: `${path}/binding`,
      body: { metadata: { name: nameOf(pod), uid }, target: { name: NODE } },
    })
  } else if (status) {
    await api.json({ ...MERGE_PATCH, path: `${path}/status`, body: { metadata: { uid }, status } })
  } else if (dig(pod, 'metadata', 'deletionGracePeriodSeconds')) {
    await api.json({ method: 'DELETE', path, body: { gracePeriodSeconds: 0, preconditions: { uid } } })
  }
}
