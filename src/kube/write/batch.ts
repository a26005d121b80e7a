import countBy from 'lodash/countBy.js'
import groupBy from 'lodash/groupBy.js'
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

export interface BatchOptions<Item, Result> {
  /** Writes one item. It gets `unchanged` if `skipUnchanged` has shown that no write is needed. */
  write: (cluster: Cluster, item: Item, unchanged?: Change) => Promise<Result>
  /** Items go group after group, in order of first appearance. By default each item is a group of its own. */
  groupOf?: (item: Item) => string
  /** How many items of one group are written at a time. If one fails, the rest of its group is still written. */
  concurrency?: (item: Item) => number
  /** Dry-runs every item first, and writes nothing if one is refused. Items that need no write give no result. */
  validateFirst?: DryRun<Item> & { check?: (all: Placed[]) => void }
  /** Dry-runs the existing objects all at once. What that shows holds until a result makes it stale. */
  skipUnchanged?: DryRun<Item> & { isStaleAfter: (result: Result) => boolean }
}

interface DryRun<Item> {
  /** Undefined for an item that has nothing to write. */
  locate: (cluster: Cluster, item: Item) => Promise<Placed | undefined>
  write: (cluster: Cluster, placed: Placed) => Promise<Change>
}

/** What one item's dry run gave. */
interface Outcome<Item> {
  item: Item
  placed?: Placed
  change?: Change
  error?: unknown
  warnings: string[]
}

/** What the dry runs leave for the real writes. */
interface Prepared<Item> {
  items: Item[]
  cluster: Cluster
  unchanged?: Map<Item, Change>
}

/**
 * Writes many objects, and yields the results in order. A failure is thrown after the results of all that was written,
 * and no later group is begun. A caller that leaves the loop stops the batch too.
 */
export async function* writeBatch<Item, Result>(
  given: Cluster,
  all: Item[],
  { write, groupOf, concurrency, validateFirst, skipUnchanged }: BatchOptions<Item, Result>,
): AsyncGenerator<Result> {
  let prepared: Prepared<Item> = { cluster: given, items: all }
  if (validateFirst) prepared = await validate(given, all, validateFirst)
  else if (skipUnchanged) prepared = await findUnchanged(given, all, skipUnchanged)
  const { cluster, items, unchanged } = prepared

  const attempt = (item: Item): Promise<PromiseSettledResult<Result>[]> =>
    Promise.allSettled([write(cluster, item, unchanged?.get(item))])
  // The prefix keeps a group whose name is a number in its place.
  const groups = groupOf ? Object.values(groupBy(items, item => `_${groupOf(item)}`)) : items.map(item => [item])
  for (const group of groups) {
    const attempts = (await pMap(group, attempt, { concurrency: concurrency?.(group[0] as Item) ?? 1 })).flat()
    for (const each of attempts) {
      if (each.status === 'rejected') continue
      if (skipUnchanged?.isStaleAfter(each.value)) unchanged?.clear()
      yield each.value
    }
    for (const each of attempts) if (each.status === 'rejected') throw each.reason
  }
}

/** A warning or a failure must come at the object's own turn, so such an object does not count as unchanged. */
async function findUnchanged<Item>(cluster: Cluster, items: Item[], dryRun: DryRun<Item>): Promise<Prepared<Item>> {
  const { located, snapshot } = await locateAndPrefetch(cluster, items, dryRun)
  const shared = cluster.asDryRun().withCache(new Map(snapshot))
  const mentions = countBy(located, ({ placed }) => placed && keyOf(placed.target))
  const existsOnce = (key: string): boolean => mentions[key] === 1 && snapshot.get(key) !== undefined
  // A terminating object may take the others along while the task waits for it.
  const isSteady = ![...snapshot.values()].some(isTerminating)
  await pMap(
    located.filter(({ placed }) => isSteady && placed && existsOnce(keyOf(placed.target))),
    outcome => dryRunOne(shared, outcome, dryRun),
    { concurrency: AT_ONCE, signal: cluster.signal },
  )
  const unchanged = new Map<Item, Change>()
  for (const { item, change, warnings } of located)
    if (change?.before && !change.changed && !warnings.length) unchanged.set(item, { ...change, after: change.before })
  return { items, unchanged, cluster: cluster.withCache(reusableReads(snapshot, located)) }
}

async function validate<Item>(
  cluster: Cluster,
  items: Item[],
  dryRun: NonNullable<BatchOptions<Item, unknown>['validateFirst']>,
): Promise<Prepared<Item>> {
  const { snapshot } = await locateAndPrefetch(cluster, items, dryRun)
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
  return { items: pending, cluster: cluster.withCache(reusableReads(snapshot, outcomes)) }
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
  dryRun: DryRun<Item>,
): Promise<{ located: Outcome<Item>[]; snapshot: Snapshot }> {
  const located = await pMap(items, item => locateOne(cluster, item, dryRun), { concurrency: AT_ONCE })
  // A project is created through a request of another kind, which would leave its prefetched read standing.
  const targets = located.flatMap(each => each.placed?.target ?? []).filter(target => !isProject(target.resource))
  return { located, snapshot: await prefetch(cluster.api, targets) }
}

async function locateOne<Item>(cluster: Cluster, item: Item, { locate }: DryRun<Item>): Promise<Outcome<Item>> {
  const warnings: string[] = []
  try {
    return { item, warnings, placed: await locate(collecting(cluster, warnings), item) }
  } catch (error) {
    return { item, warnings, error }
  }
}

async function dryRunOne<Item>(cluster: Cluster, outcome: Outcome<Item>, { write }: DryRun<Item>): Promise<void> {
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
