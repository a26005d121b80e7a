import type { Cluster } from '../../kube/cluster.js'
import type { Target } from '../../kube/object/resource.js'
import { readThenWrite } from '../../kube/write/read-then-write.js'
import { remove } from '../../kube/write/remove.js'
import { InputError } from '../../values/input-error.js'
import { textAt, type JsonObject } from '../../values/json.js'
import { identityOf } from '../chart/documents.js'
import { holderOf, recordIn, recordName } from '../chart/record.js'
import { Revisions } from '../chart/revisions.js'
import { Revision } from './revision.js'
import type { Run } from './run.js'

/** A release's revisions, oldest first. */
export type History = Revision[]

/** With no name, the revisions of every release in the namespace. */
export async function readHistory(cluster: Cluster, namespace: string, name?: string): Promise<History> {
  const stored = await new Revisions(cluster, name, namespace).list()
  return stored.reverse().map(each => Revision.fromStored(each))
}

/** The revisions that may have left something on the cluster: the last that worked, and all attempts since. */
export function standing(history: History): History {
  const last = (status: string): number => history.findLastIndex(revision => revision.status === status)
  // A failed `helm rollback` leaves no revision deployed.
  const worked = last('deployed') < 0 ? last('superseded') : last('deployed')
  return history.slice(Math.max(worked, last('uninstalled') + 1))
}

/** The last revision that worked, unless an uninstall has begun since. Without one, the next revision is an install. */
export function lastWorking(history: History): Revision | undefined {
  const revisions = standing(history)
  if (revisions.some(revision => revision.status === 'uninstalling')) return undefined
  return revisions.slice(0, 1).find(revision => ['deployed', 'superseded'].includes(revision.status))
}

async function recordTarget({ cluster, namespace, name }: Run, { version }: Revision): Promise<Target> {
  return { resource: await cluster.require('v1', 'Secret'), namespace, name: recordName(name, version) }
}

const secretOf = ({ record }: Revision): JsonObject => holderOf(record, 'Secret')

/** Helm, which does not know our lock, may have taken the same number. */
const isRecordOf = (revision: Revision, live: JsonObject): boolean =>
  new Revision(recordIn(live, 'Secret')).info('last_deployed') === revision.info('last_deployed')

export async function addRevision(run: Run, revision: Revision): Promise<void> {
  if (!run.isDryRunPass) {
    const target = await recordTarget(run, revision)
    await readThenWrite(run.cluster.expectingNo(target), target, live => {
      if (!live) return { verb: 'create', body: secretOf(revision) }
      if (isRecordOf(revision, live)) return undefined
      throw new InputError(`Someone else has just made revision ${revision.version} of ${run.name}. Run this again.`)
    })
  }
  run.plan.wroteHistory = true
  run.plan.latest = revision
}

export async function updateRevision(run: Run, revision: Revision): Promise<void> {
  if (!run.isDryRunPass) {
    const { metadata, data } = secretOf(revision)
    const { changed } = await readThenWrite(run.cluster, await recordTarget(run, revision), live =>
      live && isRecordOf(revision, live) && textAt(live, 'data', 'release') !== textAt(data, 'release')
        ? { verb: 'patch', type: 'merge', body: { metadata, data } }
        : undefined,
    )
    if (!changed) return
  }
  run.plan.wroteHistory = true
  if (revision.version >= (run.plan.latest?.version ?? 0)) run.plan.latest = revision
}

export async function removeRevisions(run: Run, revisions: History): Promise<void> {
  for (const revision of revisions) {
    if (!run.isDryRunPass) await remove(run.cluster, await recordTarget(run, revision))
    run.plan.wroteHistory = true
  }
}

/** The oldest revisions past `history_max`, less any that a rollback or the next pruning depends on. */
export function surplus(history: History, { historyMax, namespace }: Pick<Run, 'historyMax' | 'namespace'>): History {
  if (!historyMax || history.length <= historyMax) return []
  const identities = (revision: Revision): string[] =>
    revision.contents.objects.map(each => identityOf(each, namespace))
  const needed = standing(history).filter((revision, n, all) => {
    const later = new Set(all.slice(n + 1).flatMap(identities))
    return revision.status !== 'failed' || identities(revision).some(identity => !later.has(identity))
  })
  return history
    .slice(0, -1)
    .filter(revision => !needed.includes(revision))
    .slice(0, history.length - historyMax)
}
