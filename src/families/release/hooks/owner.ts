import groupBy from 'lodash/groupBy.js'
import maxBy from 'lodash/maxBy.js'
import { unlessForbidden } from '../../../kube/object/errors.js'
import { describe, groupOf, isCrd, type Target } from '../../../kube/object/resource.js'
import { InputError } from '../../../values/input-error.js'
import { withValue } from '../../../values/json-edit.js'
import { objectsAt, textAt, type JsonObject } from '../../../values/json.js'
import { annotationOf, apiVersionOf, readManifest } from '../../chart/documents.js'
import { HOOK_ANNOTATION } from '../../chart/hook-annotations.js'
import { isOwnedBy, ownerOf } from '../../chart/marks.js'
import { Revisions } from '../../chart/revisions.js'
import { isNamespace } from '../collateral.js'
import type { ReleasePlan } from '../operations/plan.js'
import type { Run } from '../run.js'

/** Not Helm's marks, which would let it adopt the object. */
const HOOK_OF = 'trueup/hook-of'

export const wasCreatedAsHook = (live: JsonObject): boolean => annotationOf(live, HOOK_ANNOTATION) !== undefined

/** A hook of these kinds is never deleted, since all that is in it would go too. So releases may share one. */
export const isPermanent = ({ resource }: Target): boolean => isCrd(resource) || isNamespace(resource)

const titleOf = ({ namespace, name }: Run): string => `${namespace}/${name}`

export const withHookMark = (run: Run, target: Target, manifest: JsonObject): JsonObject =>
  isPermanent(target) ? manifest : withValue(manifest, ['metadata', 'annotations', HOOK_OF], titleOf(run))

/** `isKnown` says that the release has created such an object, so that lost marks do not matter. */
export async function requireOwnership(run: Run, target: Target, live: JsonObject, isKnown: boolean): Promise<void> {
  if (run.takeOwnership || isOwnedBy(live, run)) return
  const owner = await otherOwnerOf(run, target, live)
  if (isKnown && !owner) return
  throw new InputError(
    `${describe(target)} exists and ${owner ? `belongs to the release ${owner}` : 'is owned by no release'}. ` +
      "Rename one of the two, or take it over with 'take_ownership: true'.",
  )
}

/** The other release, as namespace/name, that owns a live object or has created it as a hook. */
export async function otherOwnerOf(run: Run, target: Target, live: JsonObject): Promise<string | undefined> {
  const owner =
    ownerOf(live) ?? (wasCreatedAsHook(live) && !isPermanent(target) ? await hookOwnerOf(run, target, live) : '')
  return owner && owner !== titleOf(run) ? owner : undefined
}

/** A hook that an uninstalled release has left behind has no owner. */
async function hookOwnerOf(run: Run, target: Target, live: JsonObject): Promise<string | undefined> {
  const marked = annotationOf(live, HOOK_OF)
  if (!marked) return lastToRun(run, target)
  if (marked === titleOf(run)) return marked
  const [namespace, name] = marked.split('/')
  const records = await listRecords(run, namespace, name)
  return !records || isInstalled(records) ? marked : undefined
}

/** Helm marks no hook, so the release that ran it last owns it. A tie goes to the other release. */
async function lastToRun(run: Run, target: Target): Promise<string | undefined> {
  const releaseOf = (record: JsonObject): string => `${textAt(record, 'namespace')}/${textAt(record, 'name')}`
  const releases = groupBy(await allRecords(run, target), releaseOf)
  let last: { release: string; time: number } | undefined
  for (const [release, records] of Object.entries(releases)) {
    const times = isInstalled(records) ? records.flatMap(record => runsOf(record, target)) : []
    if (times.length === 0) continue
    const time = Math.max(...times)
    if (!last || time > last.time || (time === last.time && release !== titleOf(run))) last = { release, time }
  }
  return last?.release
}

function isInstalled(records: JsonObject[]): boolean {
  const latest = maxBy(records, record => Number(record.version))
  return latest !== undefined && textAt(latest, 'info', 'status') !== 'uninstalled'
}

/** When a revision created the object as a hook; 0 if it has such a hook and does not say. */
function runsOf(record: JsonObject, { resource, name, namespace }: Target): number[] {
  const isThere = (hook: JsonObject): boolean =>
    readManifest(textAt(hook, 'manifest') ?? '', 'a hook').some(
      each =>
        groupOf(apiVersionOf(each)) === resource.group &&
        (!resource.namespaced || (textAt(each.object, 'metadata', 'namespace') || record.namespace) === namespace),
    )
  // Only a Job or a Pod can fail once it has been created.
  const wasRefused = (hook: JsonObject): boolean =>
    textAt(hook, 'last_run', 'phase') === 'Failed' && !['Job', 'Pod'].includes(resource.kind)
  return objectsAt(record, 'hooks')
    .filter(hook => hook.kind === resource.kind && hook.name === name && isThere(hook))
    .map(hook => (wasRefused(hook) ? 0 : Date.parse(textAt(hook, 'last_run', 'started_at') ?? '') || 0))
}

/** Read once in a pass: a chart may have a dozen hooks, and a cluster many releases. */
const everywhere = new WeakMap<ReleasePlan, Promise<JsonObject[] | undefined>>()

/** A release may put a hook in any namespace. A user who may not look everywhere sees the likeliest places. */
async function allRecords(run: Run, target: Target): Promise<JsonObject[]> {
  if (!everywhere.has(run.plan)) everywhere.set(run.plan, listRecords(run, undefined))
  const all = await everywhere.get(run.plan)
  if (all) return all
  const near = [...new Set([run.namespace, target.namespace ?? run.namespace])]
  return (await Promise.all(near.map(namespace => listRecords(run, namespace)))).flatMap(records => records ?? [])
}

/** Undefined if the user may not list them. Another release's damaged record must not fail this one. */
async function listRecords({ cluster }: Run, namespace?: string, name?: string): Promise<JsonObject[] | undefined> {
  const revisions = await new Revisions(cluster, name, namespace).list().catch(unlessForbidden)
  return revisions?.flatMap(revision => {
    try {
      return [revision.read()]
    } catch (error) {
      if (!(error instanceof InputError)) throw error
      return []
    }
  })
}
