// Which objects of a batch are written together. Only neighbours are, so nothing overtakes what it may depend on.
import chunk from 'lodash/chunk.js'
import countBy from 'lodash/countBy.js'
import memoize from 'lodash/memoize.js'
import pMap from 'p-map'
import { objectAt, objectsAt, textAt, type JsonObject } from '../../values/json.js'
import { AT_ONCE } from '../client/prefetch.js'
import { LiveStore } from '../client/store.js'
import type { Cluster } from '../cluster.js'
import type { Change } from '../object/change.js'
import { keyOf, nameOf } from '../object/resource.js'
import { dryRunOne, locateOne, type DryRun, type Outcome, type Prepared } from './preparation.js'

export interface Group<Item> {
  items: Item[]
  /** If one item fails, the rest of its group is still written. */
  concurrency: number
}

export interface Grouping<Item> {
  /** Neighbours with the same name form a group. */
  nameOf: (item: Item) => string
  concurrency: (item: Item) => number
}

type Stage = 'settings' | 'workloads'
type Staging<Item> = DryRun<Item> & { manifestOf: (item: Item) => JsonObject }

/** Proving that objects can go together takes a round trip, so it must save more. */
const MIN_SAVING = 3

/** No object can tell whether another of its stage came just before it or just after. A pod reads its settings once. */
export function stageOf(manifest: JsonObject): Stage | undefined {
  if (!nameOf(manifest)) return undefined
  switch (`${textAt(manifest, 'apiVersion')} ${textAt(manifest, 'kind')}`) {
    case 'v1 ConfigMap':
    case 'v1 ServiceAccount':
      return 'settings'
    case 'v1 Secret':
      // A token is deleted if its account is missing.
      return manifest.type === 'kubernetes.io/service-account-token' ? undefined : 'settings'
    case 'v1 Service':
      return claimsAddress(objectAt(manifest, 'spec')) ? undefined : 'settings'
    case 'apps/v1 Deployment':
    case 'apps/v1 StatefulSet':
    case 'apps/v1 DaemonSet':
      return 'workloads'
    default:
      return undefined
  }
}

/** An earlier Service may give up this address or port, or ask for it too. */
const claimsAddress = (spec: JsonObject): boolean =>
  ['NodePort', 'LoadBalancer'].includes(textAt(spec, 'type') ?? '') ||
  Boolean(spec.clusterIP && spec.clusterIP !== 'None') ||
  Boolean(spec.clusterIPs ?? spec.externalIPs) ||
  objectsAt(spec, 'ports').some(port => port.nodePort)

export function inGroups<Item>(items: Item[], grouping?: Grouping<Item>): Group<Item>[] {
  return runsOf(items, item => grouping?.nameOf(item)).map(run => ({
    items: run,
    concurrency: grouping?.concurrency(run[0] as Item) ?? 1,
  }))
}

/** Each run of objects with a stage is looked into at its turn, since what came before it may bring its namespace. */
export async function* inStages<Item>(
  cluster: Cluster,
  prepared: Prepared<Item>,
  staging: Staging<Item>,
): AsyncGenerator<Group<Item>> {
  // A check judges each object by those before it. A plan or an app may refuse a write whose dry run passed.
  if (cluster.dryRun || cluster.interceptor) return yield* inGroups(prepared.items)
  const stage = (item: Item): Stage | undefined => stageOf(staging.manifestOf(item))
  for (const run of runsOf(prepared.items, item => stage(item) && 'staged')) {
    const pending = run.filter(item => !prepared.unchanged.has(item))
    const isWorthIt = pending.length - runsOf(pending, stage).length >= MIN_SAVING
    const free = isWorthIt ? await freeOfOrder(cluster, pending, prepared, staging) : new Set()
    const stageIfFree = (item: Item): Stage | undefined =>
      free.has(item) || (isWorthIt && prepared.unchanged.has(item)) ? stage(item) : undefined
    for (const together of runsOf(run, stageIfFree))
      for (const items of chunk(together, AT_ONCE)) yield { items, concurrency: AT_ONCE }
  }
}

/** The items whose dry runs pass with none of the others written, and which compete with them for no quota. */
async function freeOfOrder<Item>(
  cluster: Cluster,
  items: Item[],
  { reads, tried }: Prepared<Item>,
  dryRun: DryRun<Item>,
): Promise<Set<Item>> {
  const located = await pMap(items, item => locateOne(cluster, item, dryRun), { concurrency: AT_ONCE })
  const mentions = countBy(located, ({ placed }) => placed && keyOf(placed.target))
  const quotasIn = memoize((namespace: string) => readQuotas(cluster, namespace))
  const shared = cluster.withCache(new Map(reads))
  const isFree = async (outcome: Outcome<Item>): Promise<boolean> => {
    const target = outcome.placed?.target
    if (!target?.namespace || mentions[keyOf(target)] !== 1) return false
    const known = tried.get(outcome.item)
    const [quotas] = await Promise.all([
      quotasIn(target.namespace),
      known ?? dryRunOne(shared.asDryRun(), outcome, dryRun),
    ])
    const change = known ?? outcome.change
    return Boolean(change && !change.recreated && quotas?.every(quota => !limits(quota, change)))
  }
  const verdicts = await pMap(located, isFree, { concurrency: AT_ONCE, signal: cluster.signal })
  return new Set(items.filter((_, n) => verdicts[n]))
}

/** Undefined if they cannot be read. */
async function readQuotas(cluster: Cluster, namespace: string): Promise<JsonObject[] | undefined> {
  const server = new LiveStore(cluster.api.with({ timeOuts: undefined }))
  const listing = cluster.require('v1', 'ResourceQuota').then(resource => server.list(resource, { namespace }))
  return listing.catch(() => undefined)
}

/** Where a quota runs out, order decides who gets the last of it. Any quota may count a workload's pods. */
const limits = (quota: JsonObject, { target: { resource } }: Change): boolean =>
  resource.group === 'apps' || Object.keys(objectAt(quota, 'spec', 'hard')).some(key => key.includes(resource.plural))

/** Neighbours with the same key. An item with none is a run of its own. */
function runsOf<Item>(items: Item[], keyFor: (item: Item) => string | undefined): Item[][] {
  const runs: Item[][] = []
  let last: string | undefined
  for (const item of items) {
    const key = keyFor(item)
    if (key === undefined || key !== last) runs.push([])
    runs.at(-1)?.push(item)
    last = key
  }
  return runs
}
