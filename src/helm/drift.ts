import pMap from 'p-map'
import type { Cluster } from '../kube/cluster.js'
import { ApiError, hasStatus } from '../kube/errors.js'
import { explainFailure, explaining } from '../kube/failure.js'
import { place, type Placed } from '../kube/manifests.js'
import { AT_ONCE, readAhead } from '../kube/read-ahead.js'
import { isGoing, nameOf } from '../kube/resource.js'
import type { Change } from '../kube/write-path.js'
import { apiVersionOf, kindOf, titleOf, type Document } from '../release/documents.js'
import { isFleeting } from '../release/waiting.js'
import { ownerOf, withMarks } from '../release/ownership.js'
import { manifestOf } from '../release/rendered.js'
import { repairObject } from '../release/repair.js'
import { messageOf } from '../values/input-error.js'
import { objectsAt, textAt, type JsonObject } from '../values/json.js'

/** How a deployed release differs from its manifest. It fills up as the work goes on. */
export interface Drift {
  /** They had gone, and are made again. */
  restored: Change[]
  /** They are left as they are: playbooks often patch a chart's objects. `after` is what the manifest would make of one. */
  edited: Change[]
}

export async function mendDrift(cluster: Cluster, record: JsonObject, drift: Drift): Promise<void> {
  const release = { name: textAt(record, 'name') ?? '', namespace: textAt(record, 'namespace') ?? '' }
  const repair = (on: Cluster, { target, manifest }: Placed): Promise<Change> =>
    repairObject(on, { target, manifest: withMarks(manifest, release) }, { record, earlier: [manifest] })
  const documents = manifestOf(record).filter(each => nameOf(each.object) && !isFleeting(each))
  // An object that cannot be looked at is no reason to fail a task that has nothing to install.
  const unchecked = (what: string): undefined => {
    cluster.warn(`Drift was not looked for in ${what}`)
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
  const snapshot = await readAhead(
    cluster.api,
    all.map(each => each.target),
  )
  const trial = cluster
    .rehearsal()
    .knowing(snapshot)
    .heardOnlyBy(() => undefined)
  const examine = async (placed: Placed): Promise<Change | 'gone' | undefined> => {
    const { target } = placed
    try {
      const live = await trial.store.get(target)
      if (!live || isGoing(live)) return 'gone'
      return isOthers(live, release) ? undefined : await repair(trial, placed)
    } catch (error) {
      if (!(error instanceof ApiError)) throw error
      // Only an edit can stand in the way of the manifest that was applied.
      return hasStatus(error, 422) ? { target, changed: true } : unchecked(explainFailure(target, error))
    }
  }
  const findings = await pMap(all, examine, { concurrency: AT_ONCE })
  for (const [n, placed] of all.entries()) {
    const finding = findings[n]
    if (finding === 'gone') drift.restored.push(await explaining(placed.target, repair(cluster, placed)))
    else if (finding?.changed) drift.edited.push(finding)
  }
}

/** Another release or a controller has taken it over. */
function isOthers(live: JsonObject, { name, namespace }: { name: string; namespace: string }): boolean {
  const isControlled = objectsAt(live, 'metadata', 'ownerReferences').some(owner => owner.controller)
  return isControlled || (ownerOf(live) ?? `${namespace}/${name}`) !== `${namespace}/${name}`
}
