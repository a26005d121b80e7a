import { setTimeout as sleep } from 'node:timers/promises'
import { InputError } from '../values/input-error.js'
import { dig, type JsonObject } from '../values/json.js'
import type { Cluster } from './cluster.js'
import { podNames, triage, type Permissions, type Triage } from './drain-rules.js'
import { isOverBudget } from './errors.js'
import { explainRefusal, obstaclesTo, removePod, type Removal } from './evict.js'
import { uidOf, type Target } from './resource.js'
import { mustExist } from './select.js'
import type { Selection } from './store.js'
import { waitForObjects } from './wait.js'
import { readThenWrite, type Change } from './write-path.js'

export interface DrainOptions extends Permissions, Removal {
  labelSelector?: string
  /** How long the whole drain may wait, for budgets and for pods to go. Without it, pods are not waited for. */
  timeoutMs?: number
  /** The pause before asking a spent budget again. */
  pauseMs: number
  progress(message: string): void
}

/** What a drain has done so far. It is the caller's, so that it outlives a failure. */
export interface DrainRecord {
  cordon?: Change
  removals: Change[]
}

/** How long a budget gets to recover when the drain has no deadline of its own. */
const BUDGET_TIMEOUT_MS = 120_000
const SHORTEST_PAUSE_MS = 100

export function setUnschedulable(cluster: Cluster, node: Target, unschedulable: boolean): Promise<Change> {
  return readThenWrite(cluster, node, live => {
    if (Boolean(dig(mustExist(node, live), 'spec', 'unschedulable')) === unschedulable) return undefined
    return { verb: 'patch', type: 'merge', body: { spec: { unschedulable: unschedulable || null } } }
  })
}

/** Cordons a node and removes its pods. If some pod cannot be removed, the node is left as it was. */
export async function drain(cluster: Cluster, node: Target, options: DrainOptions, record: DrainRecord): Promise<void> {
  const deadline = Date.now() + (options.timeoutMs ?? Infinity)
  mustExist(node, await cluster.store.get(node))
  const pods = await cluster.require('v1', 'Pod')
  const selection = { fieldSelector: `spec.nodeName=${node.name}`, labelSelector: options.labelSelector }
  const vetted = new Set<string | undefined>()
  const vet = async (): Promise<Triage> => {
    const verdict = triage(await cluster.store.list(pods, selection), options)
    const { leaving, errors } = verdict
    if (errors.length) throw new InputError(`Pod deletion errors: ${errors.join(' ')}`)
    const obstacles = leaving.every(pod => vetted.has(uidOf(pod))) ? [] : await obstaclesTo(cluster, leaving, options)
    if (obstacles.length) throw new InputError(`${obstacles.join(' ')} No pod was removed.`)
    for (const pod of leaving) vetted.add(uidOf(pod))
    return verdict
  }

  await vet()
  record.cordon = await setUnschedulable(cluster, node, true)
  // Pods can arrive until the cordon is up.
  const { leaving, warnings } = await vet().catch(async (error: unknown) => {
    if (record.cordon?.changed) await setUnschedulable(cluster, node, false)
    record.cordon = undefined
    throw error
  })
  for (const warning of warnings) cluster.warn(warning)
  await removeAll(cluster, leaving, options, deadline < Infinity ? deadline : Date.now() + BUDGET_TIMEOUT_MS, record)
  if (options.timeoutMs !== undefined && !cluster.dryRun)
    await untilGone(cluster, selection, leaving, options, deadline)
}

/** A budget that one eviction has spent recovers once the replacement is ready, so those it refuses are tried again. */
async function removeAll(
  cluster: Cluster,
  pods: JsonObject[],
  options: DrainOptions,
  deadline: number,
  record: DrainRecord,
): Promise<void> {
  for (let pending = pods; ;) {
    const refused = new Map<JsonObject, string>()
    for (const pod of pending) {
      try {
        record.removals.push(await removePod(cluster, pod, options))
      } catch (error) {
        if (!isOverBudget(error)) throw new InputError(explainRefusal(pod, error))
        refused.set(pod, explainRefusal(pod, error))
      }
    }
    pending = [...refused.keys()]
    if (pending.length === 0) return
    if (cluster.dryRun || Date.now() >= deadline) {
      const advice = 'The node stays cordoned. Drain it again once the replacements are ready.'
      throw new InputError([...refused.values(), advice].join(' '))
    }
    options.progress(`Waiting for a disruption budget to let ${podNames(pending)} go`)
    const pause = Math.min(Math.max(options.pauseMs, SHORTEST_PAUSE_MS), deadline - Date.now())
    await sleep(Math.max(pause, 0), undefined, { signal: cluster.signal })
  }
}

async function untilGone(
  cluster: Cluster,
  selection: Selection,
  leaving: JsonObject[],
  options: DrainOptions,
  deadline: number,
): Promise<void> {
  const uids = new Set(leaving.map(uidOf))
  const remaining = (pods: JsonObject[]): JsonObject[] => pods.filter(pod => uids.has(uidOf(pod)))
  const allGone = (pods: JsonObject[]): boolean => {
    const count = remaining(pods).length
    if (count) options.progress(`Waiting for ${count} of ${uids.size} pods to go`)
    return count === 0
  }
  const resource = await cluster.require('v1', 'Pod')
  const { settled, objects } = await waitForObjects(cluster, resource, selection, allGone, deadline - Date.now())
  if (settled) return
  // kubernetes.core only warns here, and playbooks go on past it.
  cluster.warn('timeout reached while pods were still running.')
  cluster.warn(`Still on the node: ${podNames(remaining(objects))}.`)
}
