import partition from 'lodash/partition.js'
import pMap from 'p-map'
import { AT_ONCE, prefetch } from '../../kube/client/prefetch.js'
import type { Cluster } from '../../kube/cluster.js'
import type { Change } from '../../kube/object/change.js'
import { ApiError } from '../../kube/object/errors.js'
import { place, type Placed } from '../../kube/object/manifests.js'
import { describe, isTerminating, nameOf } from '../../kube/object/resource.js'
import { explainFailure } from '../../kube/write/explain.js'
import { InputError, messageOf } from '../../values/input-error.js'
import { objectsAt, textAt, type JsonObject } from '../../values/json.js'
import { apiVersionOf, kindOf, titleOf, type Document } from '../chart/documents.js'
import { ownerOf, withMarks } from '../chart/marks.js'
import { manifestOf } from '../chart/rendered.js'
import { NEEDS_HOOK, needsHook, repairObject } from '../release/repair.js'
import { deletesItself } from '../release/waiting.js'

/** How a deployed release differs from its manifest. It is filled in as the repair proceeds. */
export interface Drift {
  /** They were missing, and have been created again. */
  restored: Change[]
  /** They are left as they are: playbooks often patch a chart's objects. `after` is what the manifest would make of one. */
  edited: Change[]
  /** They are missing or terminating, and cannot be created again. A warning says why. */
  missing: Change[]
}

export async function repairDrift(cluster: Cluster, record: JsonObject, drift: Drift): Promise<void> {
  const documents = manifestOf(record).filter(each => nameOf(each.object) && !deletesItself(each))
  // CRDs first: their custom resources cannot be addressed until they are back.
  for (const some of partition(documents, each => kindOf(each) === 'CustomResourceDefinition'))
    await repairAll(cluster, record, some, drift)
}

async function repairAll(cluster: Cluster, record: JsonObject, documents: Document[], drift: Drift): Promise<void> {
  const release = { name: textAt(record, 'name') ?? '', namespace: textAt(record, 'namespace') ?? '' }
  const repair = (on: Cluster, { target, manifest }: Placed): Promise<Change> =>
    repairObject(on, { target, manifest: withMarks(manifest, release) }, { record, earlier: [manifest] })
  // An object that cannot be read is no reason to fail a task that has nothing to install.
  const unchecked = (what: string): undefined => {
    cluster.warn(`Could not check for drift in ${what}`)
    return undefined
  }
  const locate = async (document: Document): Promise<Placed | undefined> => {
    try {
      return place(await cluster.require(apiVersionOf(document), kindOf(document)), document.object, release.namespace)
    } catch (error) {
      cluster.signal.throwIfAborted()
      return unchecked(`${titleOf(document)}: ${messageOf(error)}`)
    }
  }

  const located = await pMap(documents, locate, { concurrency: AT_ONCE })
  const all = located.filter(each => each !== undefined)
  const snapshot = await prefetch(
    cluster.api,
    all.map(each => each.target),
  )
  const dryRun = cluster
    .asDryRun()
    .withCache(snapshot)
    .withWarnings(() => undefined)
  const examine = async (placed: Placed): Promise<Change | 'missing' | 'terminating' | undefined> => {
    const { target } = placed
    try {
      const live = await dryRun.store.get(target)
      if (!live) return 'missing'
      if (hasOtherOwner(live, release)) return undefined
      return isTerminating(live) ? 'terminating' : await repair(dryRun, placed)
    } catch (error) {
      if (!(error instanceof ApiError || error instanceof InputError)) throw error
      // Only an edit can make the manifest that was applied invalid.
      return / is invalid: /.test(error.message) ? { target, changed: true } : unchecked(explainFailure(target, error))
    }
  }
  const leave = ({ target }: Placed, why: string): void => {
    drift.missing.push({ target, changed: true })
    cluster.warn(`${describe(target)} of the release ${release.name} is not restored. ${why}`)
  }
  const restore = async (placed: Placed): Promise<void> => {
    try {
      drift.restored.push(await repair(cluster, placed))
    } catch (error) {
      if (!(error instanceof InputError)) throw error
      leave(placed, messageOf(error))
    }
  }
  const findings = await pMap(all, examine, { concurrency: AT_ONCE })
  for (const [n, placed] of all.entries()) {
    const finding = findings[n]
    // A finalizer may hold it for good, as it does a claim that a pod uses.
    if (finding === 'terminating') leave(placed, 'It is still being deleted.')
    else if (finding === 'missing' && needsHook(placed.manifest, record)) leave(placed, NEEDS_HOOK)
    else if (finding === 'missing' && runsOnce(placed.manifest)) leave(placed, 'It would run a second time.')
    else if (finding === 'missing') await restore(placed)
    else if (finding?.changed) drift.edited.push(finding)
  }
}

/** Creating it again would run it again, which may harm a migration or a first set-up. */
const runsOnce = ({ kind, spec }: JsonObject): boolean =>
  kind === 'Job' || (kind === 'Pod' && (textAt(spec, 'restartPolicy') ?? 'Always') !== 'Always')

/** Another release or a controller has taken it over. */
function hasOtherOwner(live: JsonObject, { name, namespace }: { name: string; namespace: string }): boolean {
  const isControlled = objectsAt(live, 'metadata', 'ownerReferences').some(owner => owner.controller)
  return isControlled || (ownerOf(live) ?? `${namespace}/${name}`) !== `${namespace}/${name}`
}
