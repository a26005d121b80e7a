import pMap from 'p-map'
import { AT_ONCE } from '../../kube/client/prefetch.js'
import type { Cluster } from '../../kube/cluster.js'
import { describe, groupOf, isTerminating, uidOf } from '../../kube/object/resource.js'
import { readThenWrite } from '../../kube/write/read-then-write.js'
import type { Leftover } from '../../playbook/events.js'
import { InputError, messageOf } from '../../values/input-error.js'
import { textAt } from '../../values/json.js'
import { locate, withAnyLogin, type Logins } from './access.js'
import type { Held } from './contents.js'
import { releaseKeyOf, type Entry } from './format.js'
import { Guards, held, isCustomGroup, kept, type GuardParts, type Verdict } from './guards.js'
import { isAppliedByKubectl, otherOwnerOf, ownersOf, releaseOwning } from './marks.js'

export interface PruneParts extends GuardParts {
  cluster: string
  /** They pass through the interceptors, and in a check lead to the forecast. */
  logins: Logins
  /** What becomes of a leftover that nothing keeps. */
  outcome: 'left' | 'pruned' | 'would_prune'
  /** The uids that tasks have read or declared. */
  seen: Set<string>
  startedAt: number
  /** Why the playbook may still want it. */
  excuseFor(entry: Entry): Verdict | undefined
  /** Gives what it deletes; on a dry-run cluster, what it would. */
  uninstall(cluster: Cluster, entry: Entry): Promise<Held[]>
}

/** Judges the entries that a run has not seen, and deletes those that nothing keeps. */
export class Pruning {
  /** The uids that need no longer be recorded. */
  readonly dropped = new Set<string>()
  private readonly verdicts = new Map<Entry, Verdict>()
  private readonly guards: Guards

  constructor(private readonly parts: PruneParts) {
    this.guards = new Guards(parts)
  }

  /** `entries` are in order of creation. */
  async run(entries: Entry[]): Promise<Leftover[]> {
    const lives = new Map<Entry, Held>()
    await this.forEach(entries, AT_ONCE, async (cluster, entry) => {
      const target = await locate(cluster, entry)
      const object = target && (await cluster.store.get(target))
      // Under another uid it is someone else's.
      if (!target || !object || uidOf(object) !== entry.uid || isTerminating(object))
        return void this.dropped.add(entry.uid)
      lives.set(entry, { target, object })
      return this.parts.excuseFor(entry) ?? this.ofEntry(entry, { target, object })
    })
    for (const [entry, { target, object }] of lives)
      if (this.verdicts.has(entry))
        for (const owner of ownersOf(object)) this.parts.dependents.set(textAt(owner, 'uid') ?? '', describe(target))

    const open = entries.filter(entry => lives.has(entry) && !this.verdicts.has(entry)).reverse()
    for (const stage of [0, 1, 2, 3, 4])
      await this.forEach(
        open.filter(entry => stageOf(entry) === stage),
        stage < 2 ? AT_ONCE : 1,
        (cluster, entry) =>
          entry.release
            ? this.pruneRelease(cluster, entry)
            : this.pruneObject(cluster, entry, lives.get(entry) as Held),
      )
    return entries.flatMap(entry => {
      const { apiVersion, kind, namespace, name, uid, release } = entry
      const verdict = this.verdicts.get(entry)
      const what = release
        ? { kind: 'release', group: '', name: release.name }
        : { kind, group: groupOf(apiVersion), name }
      return verdict ? { cluster: this.parts.cluster, ...what, namespace, uid, ...verdict } : []
    })
  }

  /** What cannot be judged is kept, and the others go on. */
  private async forEach(
    entries: Entry[],
    concurrency: number,
    judge: (cluster: Cluster, entry: Entry) => Promise<Verdict | undefined>,
  ): Promise<void> {
    const one = async (entry: Entry): Promise<void> => {
      const verdict = await withAnyLogin(this.parts.logins, cluster => judge(cluster, entry)).catch(
        (error: unknown): Verdict => {
          if (!(error instanceof InputError)) throw error
          return error instanceof DeleteFailed
            ? { status: 'failed', reason: error.message }
            : held(`it cannot be checked: ${messageOf(error)}`)
        },
      )
      if (verdict) this.verdicts.set(entry, verdict)
    }
    await pMap(entries, one, { concurrency })
  }

  private ofEntry(entry: Entry, live: Held): Verdict | undefined {
    const { object } = live
    if (Date.parse(textAt(object, 'metadata', 'creationTimestamp') ?? '') > this.parts.startedAt)
      return kept('another run has created it since this one began')
    const claimant = this.parts.claims.get(releaseKeyOf(entry) ?? '')
    if (claimant) return kept(`the app ${claimant} has recorded it`)
    if (entry.release && textAt(object, 'metadata', 'labels', 'status') === 'uninstalled')
      return kept('it is uninstalled, and its history was kept')
    const owner = otherOwnerOf(object)
    if (owner) return kept(owner)
    if (!entry.adopted && isAppliedByKubectl(object)) return kept('kubectl has applied it since, maybe from a command')
    return this.guards.ofObject(live)
  }

  private async pruneObject(cluster: Cluster, entry: Entry, live: Held): Promise<Verdict | undefined> {
    const { outcome, logins } = this.parts
    let verdict = this.guards.ofObject(live) ?? (await this.guards.ofContents(cluster, live))
    if (!verdict && outcome !== 'left') {
      // Without a policy, a Job's pods would be orphaned.
      const body = { propagationPolicy: 'Background', preconditions: { uid: entry.uid } }
      await withAnyLogin(logins, each =>
        readThenWrite(each, live.target, object => {
          if (!object || uidOf(object) !== entry.uid || isTerminating(object)) return undefined
          verdict = this.ofEntry(entry, { ...live, object })
          return verdict ? undefined : { verb: 'delete', body }
        }),
      ).catch(asFailure)
    }
    return verdict ?? this.letGo(entry, [live])
  }

  /** An uninstall deletes all of a release's objects, so each must pass the guards. */
  private async pruneRelease(cluster: Cluster, entry: Entry): Promise<Verdict> {
    const objects = await this.parts.uninstall(cluster.asDryRun(), entry)
    for (const one of objects) {
      const verdict = this.ofPart(entry, one) ?? (await this.guards.ofContents(cluster, one, objects))
      if (verdict) return { ...verdict, reason: `of its ${describe(one.target)}: ${verdict.reason}` }
    }
    if (this.parts.outcome !== 'left') await this.parts.uninstall(cluster, entry).catch(asFailure)
    return this.letGo(entry, objects)
  }

  private ofPart(entry: Entry, part: Held): Verdict | undefined {
    const owner = releaseOwning(part.object)
    if (owner && owner !== releaseKeyOf(entry)) return held(`it belongs to the release ${owner} now`)
    if (this.parts.seen.has(uidOf(part.object) ?? '')) return kept('a task has declared or read it')
    return this.guards.ofObject(part)
  }

  private letGo(entry: Entry, objects: Held[]): Verdict {
    for (const { target, object } of objects) this.guards.going.set(uidOf(object) ?? '', target)
    if (this.parts.outcome === 'pruned') this.dropped.add(entry.uid)
    return { status: this.parts.outcome }
  }
}

class DeleteFailed extends InputError {}

function asFailure(error: unknown): never {
  throw error instanceof InputError ? new DeleteFailed(error.message) : error
}

/** Custom resources go while their operator is there to finalize them, and containers when they have been emptied. */
function stageOf({ apiVersion, kind, release }: Entry): number {
  if (release) return 2
  if (kind === 'CustomResourceDefinition') return 3
  if (kind === 'Namespace' || kind === 'Project') return 4
  return isCustomGroup(groupOf(apiVersion)) ? 0 : 1
}
