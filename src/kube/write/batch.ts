import pMap from 'p-map'
import type { JsonObject } from '../../values/json.js'
import type { Cluster } from '../cluster.js'
import type { Change } from '../object/change.js'
import { findUnchanged, readAll, unprepared, validate } from './preparation.js'
import type { DryRun, Locate, Prepared, Validation } from './preparation.js'
import { inGroups, inStages, type Group, type Grouping } from './stages.js'

export interface BatchOptions<Item, Result> {
  /** Writes one item. It gets `unchanged` if `skipUnchanged` has shown that no write is needed. */
  write: (cluster: Cluster, item: Item, unchanged?: Change) => Promise<Result>
  /** For a caller that knows which items can go together. By default each goes alone. */
  grouping?: Grouping<Item>
  /** With this, items go together where their dry runs pass and their order cannot matter. */
  manifestOf?: (item: Item) => JsonObject
  /** Dry-runs every item first, and writes nothing if one is refused. Items that need no write give no result. */
  validateFirst?: Validation<Item>
  /** Dry-runs the existing objects all at once. */
  skipUnchanged?: DryRun<Item>
  /** Reads the objects all at once. */
  readFirst?: Locate<Item>
  /** Whether what was found out first no longer holds. */
  isStaleAfter?: (result: Result) => boolean
  /** Whether the batch ends with this result's group. */
  isLast?: (result: Result) => boolean
}

/**
 * Writes many objects, and yields the results in order. A failure is thrown after the results of all that was written,
 * and no later group is begun. A caller that leaves the loop stops the batch too.
 */
export async function* writeBatch<Item, Result>(
  given: Cluster,
  all: Item[],
  options: BatchOptions<Item, Result>,
): AsyncGenerator<Result> {
  const { write, isStaleAfter, isLast = () => false } = options
  const prepared = await prepare(given, all, options)
  const { reads, tried, unchanged } = prepared
  const isPrepared = Boolean(options.validateFirst ?? options.skipUnchanged ?? options.readFirst)
  const cluster = isPrepared ? given.withCache(reads) : given

  const attempt = (item: Item): Promise<PromiseSettledResult<Result>[]> =>
    Promise.allSettled([write(cluster, item, unchanged.get(item))])
  for await (const { items, concurrency } of groupsOf(given, prepared, options)) {
    const attempts = (await pMap(items, attempt, { concurrency })).flat()
    const results = attempts.flatMap(each => (each.status === 'fulfilled' ? [each.value] : []))
    if (isStaleAfter && results.some(isStaleAfter)) {
      for (const verdicts of [tried, unchanged]) verdicts.clear()
      // Any other read is followed by a write, which the server refuses if the read is out of date.
      if (options.readFirst) reads.clear()
    }
    yield* results
    for (const each of attempts) if (each.status === 'rejected') throw each.reason
    if (results.some(isLast)) return
  }
}

async function prepare<Item>(
  cluster: Cluster,
  items: Item[],
  { validateFirst, skipUnchanged, readFirst }: Omit<BatchOptions<Item, never>, 'write'>,
): Promise<Prepared<Item>> {
  if (validateFirst) return validate(cluster, items, validateFirst)
  if (skipUnchanged) return findUnchanged(cluster, items, skipUnchanged)
  return readFirst ? readAll(cluster, items, readFirst) : unprepared(items)
}

function groupsOf<Item>(
  cluster: Cluster,
  prepared: Prepared<Item>,
  { grouping, manifestOf, validateFirst, skipUnchanged }: Omit<BatchOptions<Item, never>, 'write'>,
): AsyncIterable<Group<Item>> | Iterable<Group<Item>> {
  if (prepared.hasTerminating) return inGroups(prepared.items)
  const dryRun = validateFirst ?? skipUnchanged
  return manifestOf && dryRun
    ? inStages(cluster, prepared, { ...dryRun, manifestOf })
    : inGroups(prepared.items, grouping)
}
