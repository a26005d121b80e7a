import { setTimeout as sleep } from 'node:timers/promises'
import partition from 'lodash/partition.js'
import type { Selection } from '../../../kube/client/store.js'
import type { Cluster } from '../../../kube/cluster.js'
import type { Change } from '../../../kube/object/change.js'
import { hasStatus } from '../../../kube/object/errors.js'
import { targetOf, uidOf, type Target } from '../../../kube/object/resource.js'
import { waitForObjects } from '../../../kube/wait/until.js'
import { readThenWrite } from '../../../kube/write/read-then-write.js'
import { InputError } from '../../../values/input-error.js'
import { dig, type JsonObject } from '../../../values/json.js'
import { mustExist } from '../select.js'
import { explainRefusal, exceededBudgets, removePod, type Removal } from './evict.js'
import { podNames, triage, type Permissions, type Triage } from './rules.js'

export interface DrainOptions extends Permissions, Removal {
  labelSelector?: string
  /** How long refused evictions are tried again, and then how long pods get to go. Without it, pods are not waited for. */
  timeoutMs?: number
  /** The pause before a refused eviction is tried again. */
  pauseMs: number
  progress(message: string): void
}

/** What a drain has done so far. It is the caller's, so that it outlives a failure. */
export interface DrainRecord {
  cordon?: Change
  removals: Change[]
}

/** How long refused evictions are tried again when the drain has no limit of its own. */
const EVICTION_TIMEOUT_MS = 120_000
const SHORTEST_PAUSE_MS = 100

export function setUnschedulable(cluster: Cluster, node: Target, unschedulable: boolean): Promise<Change> {
  return readThenWrite(cluster, node, live => {
    if (Boolean(dig(mustExist(node, live), 'spec', 'unschedulable')) === unschedulable) return undefined
    return { verb: 'patch', type: 'merge', body: { spec: { unschedulable: unschedulable || null } } }
  })
}

/** Cordons a node and removes its pods. If the options do not let some pod go, the node is left as it was. */
export async function drain(cluster: Cluster, node: Target, options: DrainOptions, record: DrainRecord): Promise<void> {
  mustExist(node, await cluster.store.get(node))
  const pods = await cluster.require('v1', 'Pod')
  const selection = { fieldSelector: `spec.nodeName=${node.name}`, labelSelector: options.labelSelector }
  const triagePods = async (): Promise<Triage> => {
    const verdict = triage(await cluster.store.list(pods, selection), options)
    if (verdict.errors.length) throw new InputError(`Pod deletion errors: ${verdict.errors.join(' ')}`)
    return verdict
  }

  await triagePods()
  record.cordon = await setUnschedulable(cluster, node, true)
  // Pods can arrive until the cordon is up.
  const { leaving, warnings } = await triagePods().catch(async (error: unknown) => {
    if (record.cordon?.changed) await setUnschedulable(cluster, node, false)
    record.cordon = undefined
    throw error
  })
  for (const warning of warnings) cluster.warn(warning)
  await (cluster.dryRun ? forecastRemovals : removeAll)({ cluster, options, record }, leaving)
  if (options.timeoutMs !== undefined && !cluster.dryRun)
    await untilGone({ cluster, options, record }, selection, leaving)
}

interface Drain {
  cluster: Cluster
  options: DrainOptions
  record: DrainRecord
}

interface Refusal {
  pod: JsonObject
  reason: string
  /** A 429, with which a disruption budget or a webhook says "not yet". */
  isTemporary: boolean
}

/** All at once, so that a pod which is refused, or slow to get an answer, holds up no other. */
async function removeEach({ cluster, options, record }: Drain, pods: JsonObject[]): Promise<Refusal[]> {
  const outcomes = await Promise.all(
    pods.map(pod =>
      removePod(cluster, pod, options).catch((error: unknown): Refusal => ({
        pod,
        reason: explainRefusal(pod, error),
        isTemporary: hasStatus(error, 429),
      })),
    ),
  )
  record.removals.push(...outcomes.filter(outcome => 'changed' in outcome))
  cluster.signal.throwIfAborted()
  return outcomes.filter(outcome => 'reason' in outcome)
}

/** A budget recovers once a replacement is ready, and operators lift theirs once the node is cordoned. */
async function removeAll(run: Drain, pods: JsonObject[]): Promise<void> {
  const { cluster, options } = run
  const { timeoutMs = Infinity } = options
  const deadline = Date.now() + (timeoutMs < Infinity ? timeoutMs : EVICTION_TIMEOUT_MS)
  let refusals = await removeEach(run, pods)
  while (refusals.some(each => each.isTemporary) && Date.now() < deadline) {
    const [temporary, permanent] = partition(refusals, each => each.isTemporary)
    const pending = temporary.map(each => each.pod)
    options.progress(`Waiting to evict ${podNames(pending)}. ${temporary[0]?.reason}`)
    const pause = Math.min(Math.max(options.pauseMs, SHORTEST_PAUSE_MS), deadline - Date.now())
    await sleep(Math.max(pause, 0), undefined, { signal: cluster.signal })
    refusals = [...permanent, ...(await removeEach(run, pending))]
  }
  failIfAny(refusals)
}

/** Controllers decide whether a refusal ends in time, so the forecast assumes that it does, and says so. */
async function forecastRemovals(run: Drain, pods: JsonObject[]): Promise<void> {
  const { cluster, options, record } = run
  const [temporary, permanent] = partition(await removeEach(run, pods), each => each.isTemporary)
  const resource = await cluster.require('v1', 'Pod')
  for (const { pod } of temporary) {
    const target = targetOf(resource, pod)
    cluster.assumeGone(target)
    record.removals.push({ target, changed: true, before: pod })
  }
  const accepted = pods.filter(pod => ![...temporary, ...permanent].some(each => each.pod === pod))
  const exceeded = options.evict ? await exceededBudgets(cluster, accepted) : []
  for (const reason of [...temporary.map(each => each.reason), ...exceeded]) {
    cluster.cannotForecast()
    cluster.warn(`${reason} A real drain keeps trying, and fails if that does not change in time.`)
  }
  failIfAny(permanent)
}

function failIfAny(refusals: Refusal[]): void {
  if (refusals.length === 0) return
  const advice = 'The node stays cordoned. Drain it again once these pods may go, or uncordon it.'
  throw new InputError([...refusals.map(each => each.reason), advice].join(' '))
}

async function untilGone({ cluster, options }: Drain, selection: Selection, leaving: JsonObject[]): Promise<void> {
  const uids = new Set(leaving.map(uidOf))
  const remaining = (pods: JsonObject[]): JsonObject[] => pods.filter(pod => uids.has(uidOf(pod)))
  const allGone = (pods: JsonObject[]): boolean => {
    const count = remaining(pods).length
    if (count) options.progress(`Waiting for ${count} of ${uids.size} pods to go`)
    return count === 0
  }
  const resource = await cluster.require('v1', 'Pod')
  const { isMet, objects } = await waitForObjects(cluster, resource, selection, allGone, options.timeoutMs ?? 0)
  if (isMet) return
  // kubernetes.core only warns here, and playbooks go on past it.
  cluster.warn('timeout reached while pods were still running.')
  cluster.warn(`Still on the node: ${podNames(remaining(objects))}.`)
}
