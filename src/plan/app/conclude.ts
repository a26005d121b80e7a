// What the end of a run does in one cluster: adopt, look for leftovers, and bring the record up to date.
import union from 'lodash/union.js'
import { describe } from '../../kube/object/resource.js'
import type { Leftovers } from '../../playbook/events.js'
import { textAt } from '../../values/json.js'
import { isOwnId, type Coverage } from './coverage.js'
import { RecordError, releaseKeyOf, type Entry } from './format.js'
import { held, kept, type Verdict } from './guards.js'
import { isClustersOwn, otherOwnerOf, ownersOf } from './marks.js'
import { Pruning, type PruneParts } from './prune.js'
import { othersClaims, readRecord, type Edit, type Found } from './record.js'
import type { Tracker } from './tracker.js'

export interface Ending extends Omit<PruneParts, 'app' | 'claims' | 'dependents' | 'excuseFor'> {
  coverage: Coverage
  /** The ids of the playbook's tasks. */
  tasks: string[]
  isWhole: boolean
  adopts: boolean
  isChecked: boolean
  /** The uids that have been judged under another address of the cluster. */
  judged: Set<string>
}

export async function conclude(tracker: Tracker, found: Found, ending: Ending, report: Leftovers): Promise<void> {
  const { coverage, seen, judged, cluster } = ending
  tracker.declareReleases()
  const adopted = ending.adopts ? adoptable(tracker, found) : []
  report.adopted += adopted.length

  const absent = found.hosts.find(host => coverage.leftOut.has(host))
  let withheld = tracker.hasDeclared
    ? absent && `--limit or --shard left out ${absent}, a host of ${cluster}`
    : `the run declared nothing in ${cluster}`
  const unseen = found.objects.filter(({ uid }) => !seen.has(uid) && !judged.has(uid) && !tracker.deleted.has(uid))
  const isWhole = ending.isWhole && !withheld
  let dropped = new Set<string>()
  if (isWhole && unseen.length) {
    const claims = await claimsBeside(tracker, found, unseen)
    if (typeof claims === 'string') withheld = claims
    else {
      for (const { uid } of unseen) judged.add(uid)
      const known = new Set(found.tasks)
      const excuseFor = (entry: Entry): Verdict | undefined => excuse(entry, known, ending)
      const pruning = new Pruning({
        ...ending,
        app: tracker.parts.app,
        claims,
        dependents: dependentsIn(tracker),
        excuseFor,
      })
      report.objects = report.objects.concat(await pruning.run(unseen))
      dropped = pruning.dropped
    }
  }
  if (withheld && ending.isWhole && unseen.length) report.withheld.push(withheld)

  // In a check, only a task with `check_mode: false` can have created something.
  if (ending.isChecked) return tracker.hasJournal ? tracker.keeping(tracker.save()) : undefined
  const isGone = ({ uid }: Entry): boolean => dropped.has(uid) || tracker.deleted.has(uid)
  const isDue =
    tracker.hasJournal ||
    adopted.length > 0 ||
    found.abandoned.length > 0 ||
    found.objects.some(entry => isGone(entry) || (isWhole && hasMoved(entry, tracker, coverage))) ||
    (found.objects.length > 0 && [...tracker.hosts].some(host => !found.hosts.includes(host)))
  if (!isDue) return
  const remaining = found.objects.filter(entry => !isGone(entry))
  const authors = isWhole
    ? authorship(tracker, remaining, found, ending)
    : { tasks: found.objects.length ? undefined : ending.tasks }
  await tracker.keeping(tracker.save({ added: adopted, dropped, ...authors }))
}

function excuse(entry: Entry, known: Set<string>, { coverage, tasks }: Ending): Verdict | undefined {
  const reason = coverage.excuseFor(entry, known)
  if (reason) return kept(reason)
  if (entry.generated && entry.tasks.some(id => tasks.includes(id)))
    return kept('its name was generated, and its task is still there')
  const absent = entry.hosts.find(host => !coverage.hasRun(host))
  return absent === undefined ? undefined : held(`its host ${absent} took no part in the run`)
}

/** What other apps have recorded, or else why nothing may be pruned now. */
async function claimsBeside(tracker: Tracker, found: Found, entries: Entry[]): Promise<Map<string, string> | string> {
  const { app, logins, runId } = tracker.parts
  if (found.hasOtherRun || (await tracker.keeping(readRecord(app, logins, runId))).hasOtherRun)
    return 'another run of the app is under way'
  return othersClaims(app, logins, namespacesOf(entries)).catch((error: unknown) => {
    if (!(error instanceof RecordError)) throw error
    return `another app may have them. ${error.message.replace(/\.$/, '')}`
  })
}

const namespacesOf = (entries: Entry[]): string[] => union(entries.flatMap(entry => entry.namespace ?? []))

function adoptable(tracker: Tracker, found: Found): Entry[] {
  const recorded = new Set([...found.objects, ...tracker.created.values()].map(entry => entry.uid))
  const releases = new Set(
    found.objects.filter(entry => tracker.parts.seen.has(entry.uid)).flatMap(entry => releaseKeyOf(entry) ?? []),
  )
  return [...tracker.declared.values()]
    .filter(
      ({ entry }) =>
        !recorded.has(entry.uid) && !tracker.deleted.has(entry.uid) && !releases.has(releaseKeyOf(entry) ?? ''),
    )
    .filter(
      ({ target, object }) =>
        textAt(object, 'metadata', 'resourceVersion') && !isClustersOwn(target, object) && !otherOwnerOf(object),
    )
    .map(({ entry }) => ({ ...entry, adopted: true }))
}

function dependentsIn({ declared }: Tracker): Map<string, string> {
  const pairs = [...declared.values()].flatMap(({ target, object }) =>
    ownersOf(object).map((owner): [string, string] => [textAt(owner, 'uid') ?? '', describe(target)]),
  )
  return new Map(pairs)
}

/** Other tasks declare it now, and the record must know them before one is skipped. */
function hasMoved(entry: Entry, tracker: Tracker, coverage: Coverage): boolean {
  const now = tracker.declarationOf(entry)?.tasks
  return (
    now !== undefined &&
    !now.some(id => isOwnId(id) && entry.tasks.includes(id)) &&
    coverage.skippedAmong(entry.tasks).length === 0
  )
}

/** Who declares each object now, and the tasks for which the record can vouch. */
function authorship(tracker: Tracker, remaining: Entry[], found: Found, { coverage, tasks }: Ending): Partial<Edit> {
  const [known, updated, doubted] = [new Set(found.tasks), [] as Entry[], new Set<string>()]
  for (const entry of [...remaining, ...tracker.created.values()]) {
    const now = tracker.declarationOf(entry)
    const skipped = coverage.skippedAmong(entry.tasks)
    if (now)
      updated.push({
        ...entry,
        tasks: union(now.tasks, skipped),
        hosts: union(now.hosts, skipped.length ? entry.hosts.filter(host => coverage.hasRun(host)) : []),
      })
    else if (!skipped.length && !tracker.created.has(entry.uid))
      for (const { ids } of coverage.suspectsFor(entry, known)) for (const id of ids) doubted.add(id)
  }
  return { updated, tasks: tasks.filter(id => known.has(id) || !doubted.has(id)) }
}
