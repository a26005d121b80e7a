// What a batch finds out about all of its objects before it writes the first.
import countBy from 'lodash/countBy.js'
import pMap from 'p-map'
import { InputError, messageOf } from '../../values/input-error.js'
import { AT_ONCE, prefetch } from '../client/prefetch.js'
import type { Snapshot } from '../client/store.js'
import type { Cluster } from '../cluster.js'
import type { Change } from '../object/change.js'
import { ConnectionError, hasStatus } from '../object/errors.js'
import type { Placed } from '../object/manifests.js'
import { isTerminating, keyOf, versionOf } from '../object/resource.js'
import { explainFailure } from './explain.js'
import { isProject } from './project.js'

/** Undefined for an item that has nothing to write. */
export type Locate<Item> = (cluster: Cluster, item: Item) => Promise<Placed | undefined>

export interface DryRun<Item> {
  locate: Locate<Item>
  write: (cluster: Cluster, placed: Placed) => Promise<Change>
}

export type Validation<Item> = DryRun<Item> & { check?: (all: Placed[]) => void }

/** What one item's dry run gave. */
export interface Outcome<Item> {
  item: Item
  placed?: Placed
  change?: Change
  error?: unknown
  warnings: string[]
}

export interface Prepared<Item> {
  /** Those that are still to be written. */
  items: Item[]
  /** What the writes need not read again. */
  reads: Snapshot
  /** What their dry runs gave. */
  tried: Map<Item, Change>
  unchanged: Map<Item, Change>
  /** A terminating object may take the others along while the task waits for it. */
  hasTerminating: boolean
}

export const unprepared = <Item>(items: Item[]): Prepared<Item> => ({
  items,
  reads: new Map(),
  tried: new Map(),
  unchanged: new Map(),
  hasTerminating: false,
})

export async function readAll<Item>(cluster: Cluster, items: Item[], locate: Locate<Item>): Promise<Prepared<Item>> {
  const { snapshot, hasTerminating } = await locateAndPrefetch(cluster, items, { locate })
  return { ...unprepared(items), ...(hasTerminating ? { hasTerminating } : { reads: snapshot }) }
}

const changesIn = <Item>(outcomes: Outcome<Item>[]): Map<Item, Change> =>
  new Map(outcomes.flatMap(({ item, change }) => (change ? [[item, change]] : [])))

/** A warning or a failure must come at the object's own turn, so such an object does not count as unchanged. */
export async function findUnchanged<Item>(
  cluster: Cluster,
  items: Item[],
  dryRun: DryRun<Item>,
): Promise<Prepared<Item>> {
  const { located, snapshot, hasTerminating } = await locateAndPrefetch(cluster, items, dryRun)
  const shared = cluster.asDryRun().withCache(new Map(snapshot))
  const mentions = countBy(located, ({ placed }) => placed && keyOf(placed.target))
  const existsOnce = (key: string): boolean => mentions[key] === 1 && snapshot.get(key) !== undefined
  await pMap(
    located.filter(({ placed }) => !hasTerminating && placed && existsOnce(keyOf(placed.target))),
    outcome => dryRunOne(shared, outcome, dryRun),
    { concurrency: AT_ONCE, signal: cluster.signal },
  )
  const unchanged = new Map<Item, Change>()
  for (const { item, change, warnings } of located)
    if (change?.before && !change.changed && !warnings.length) unchanged.set(item, { ...change, after: change.before })
  return { items, unchanged, hasTerminating, tried: changesIn(located), reads: reusableReads(snapshot, located) }
}

export async function validate<Item>(
  cluster: Cluster,
  items: Item[],
  dryRun: Validation<Item>,
): Promise<Prepared<Item>> {
  const { snapshot, hasTerminating } = await locateAndPrefetch(cluster, items, dryRun)
  const pass = (isConcurrent: boolean): Promise<Outcome<Item>[]> =>
    dryRunAll(cluster.asDryRun().withCache(new Map(snapshot)), items, dryRun, isConcurrent)
  // A check judges each object by all the would-be ones before it, so its dry runs go in turn.
  let outcomes = cluster.dryRun ? undefined : await pass(true)
  // An earlier object may lift a refusal, which only dry runs in turn can show.
  if (!outcomes || outcomes.some(each => each.error)) outcomes = await pass(false)

  for (const warning of outcomes.flatMap(each => each.warnings)) cluster.warn(warning)
  const problems = outcomes.flatMap(({ placed, error }) =>
    error ? [placed ? explainFailure(placed.target, error) : messageOf(error)] : [],
  )
  if (problems.length) throw new InputError(`Nothing was changed. ${[...new Set(problems)].join('\n')}`)
  dryRun.check?.(outcomes.flatMap(each => each.placed ?? []))

  const pending: Item[] = []
  // A write that changes nothing now may do so after an earlier one, as under a new mutating webhook.
  for (const { item, change } of outcomes)
    if (change?.changed || (change?.answer && pending.length)) pending.push(item)
    else if (change) cluster.declare(change)
  return {
    ...unprepared(pending),
    hasTerminating,
    tried: changesIn(outcomes),
    reads: reusableReads(snapshot, outcomes),
  }
}

/** Each dry run sees the would-be objects before it. Concurrent ones see only those that affect others. */
async function dryRunAll<Item>(
  cluster: Cluster,
  items: Item[],
  dryRun: DryRun<Item>,
  isConcurrent: boolean,
): Promise<Outcome<Item>[]> {
  const run = async (on: Cluster, outcome: Outcome<Item>): Promise<void> => {
    await dryRunOne(on, outcome, dryRun)
    const { error } = outcome
    if (error instanceof ConnectionError || hasStatus(error, 401) || (error && cluster.signal.aborted)) throw error
  }
  const outcomes: Outcome<Item>[] = []
  const deferred: [Cluster, Outcome<Item>][] = []
  for (const item of items) {
    const outcome = await locateOne(cluster, item, dryRun)
    outcomes.push(outcome)
    if (isConcurrent && outcome.placed && !affectsOthers(outcome.placed)) deferred.push([cluster.asDryRun(), outcome])
    else await run(cluster, outcome)
    // The namespace is missing, and all the rest would say the same.
    if (hasStatus(outcome.error, 404)) break
  }
  await pMap(deferred, each => run(...each), { concurrency: AT_ONCE })
  return outcomes
}

/** Namespaces, CRDs and admission rules belong to no namespace. An autoscaler owns its workload's replicas. */
const affectsOthers = ({ target: { resource } }: Placed): boolean =>
  !resource.namespaced || resource.kind === 'HorizontalPodAutoscaler'

/** What cannot be located yet, such as an object of a kind that the batch brings, is read at its turn. */
async function locateAndPrefetch<Item>(
  cluster: Cluster,
  items: Item[],
  dryRun: { locate: Locate<Item> },
): Promise<{ located: Outcome<Item>[]; snapshot: Snapshot; hasTerminating: boolean }> {
  const located = await pMap(items, item => locateOne(cluster, item, dryRun), { concurrency: AT_ONCE })
  // A project is created through a request of another kind, which would leave its prefetched read standing.
  const targets = located.flatMap(each => each.placed?.target ?? []).filter(target => !isProject(target.resource))
  const snapshot = await prefetch(cluster.api, targets)
  return { located, snapshot, hasTerminating: [...snapshot.values()].some(isTerminating) }
}

export async function locateOne<Item>(
  cluster: Cluster,
  item: Item,
  { locate }: { locate: Locate<Item> },
): Promise<Outcome<Item>> {
  const warnings: string[] = []
  try {
    return { item, warnings, placed: await locate(collecting(cluster, warnings), item) }
  } catch (error) {
    return { item, warnings, error }
  }
}

export async function dryRunOne<Item>(
  cluster: Cluster,
  outcome: Outcome<Item>,
  { write }: DryRun<Item>,
): Promise<void> {
  try {
    if (outcome.placed) outcome.change = await write(collecting(cluster, outcome.warnings), outcome.placed)
  } catch (error) {
    outcome.error = error
  }
}

const collecting = (cluster: Cluster, warnings: string[]): Cluster =>
  cluster.withWarnings(message => warnings.push(message))

/**
 * The prefetched reads that a write is sure to follow. If one is out of date, the server refuses that write, and the
 * object is read again.
 */
function reusableReads(snapshot: Snapshot, outcomes: Outcome<unknown>[]): Snapshot {
  const reads: Snapshot = new Map([...snapshot].filter(([, object]) => !object))
  for (const { change } of outcomes) {
    if (!change?.changed) continue
    // In check mode `before` may be a would-be object, which the server does not hold.
    const stored = snapshot.get(keyOf(change.target))
    if (stored && versionOf(stored) === versionOf(change.before)) reads.set(keyOf(change.target), stored)
  }
  return reads
}
