import { LiveStore, honoursDryRun } from '../../kube/client/store.js'
import { isBuiltInGroup, isInvalid, isRefusal } from '../../kube/forecast/refusals.js'
import type { Change } from '../../kube/object/change.js'
import { unlessForbidden } from '../../kube/object/errors.js'
import type { Placed } from '../../kube/object/manifests.js'
import { groupOf } from '../../kube/object/resource.js'
import { foldStringData } from '../../kube/object/secret.js'
import { describeNearMiss } from '../../kube/unserved.js'
import { applyMergePatch, withoutNulls } from '../../values/json-edit.js'
import { objectAt } from '../../values/json.js'
import { apiVersionOf, kindOf, type Document } from '../chart/documents.js'
import type { Run } from './run.js'

/** No pod runs in a dry run. In the real one, a hook or a workload that was waited for may have done anything by now. */
export const podsMayHaveRun = ({ cluster, plan }: Run): boolean => cluster.dryRun && plan.hasRunPods

/** Awaits a write. Once a pod may have run, a dry run's refusal counts only if the manifest is invalid in itself. */
export async function unlessPodsMayHelp(run: Run, placed: Placed, write: Promise<Change>): Promise<Change> {
  try {
    return await write
  } catch (error) {
    const isRefused = error instanceof Error && isRefusal(error.cause)
    if (!podsMayHaveRun(run) || !isRefused || (await isInvalidAsNew(run, placed))) throw error
    run.cluster.cannotForecast()
    const { target, manifest } = placed
    const before = await run.cluster.store.get(target).catch(unlessForbidden)
    return { target, changed: true, before, after: objectAt(applyMergePatch(before ?? {}, foldStringData(manifest))) }
  }
}

/** A create is validated before its name is found taken. A pod may change a custom kind's schema. */
async function isInvalidAsNew({ cluster }: Run, { target, manifest }: Placed): Promise<boolean> {
  if (!isBuiltInGroup(target.resource.group) || !honoursDryRun(target.resource)) return false
  // The forecast has a stand-in for a namespace that is yet to come.
  const store = (await cluster.store.get(target).catch(unlessForbidden)) ? new LiveStore(cluster.api) : undefined
  const creation = (store ?? cluster.asDryRun().store).write(target, { verb: 'create', body: withoutNulls(manifest) })
  return creation.then(
    () => false,
    (error: unknown) => isInvalid(error, target),
  )
}

/** Whether a kind is one that a hook may yet install, and not a served one under a wrong version. */
export async function mayBeInstalled({ cluster }: Run, document: Document): Promise<boolean> {
  const [apiVersion, kind] = [apiVersionOf(document), kindOf(document)]
  if (isBuiltInGroup(groupOf(apiVersion)) || (await cluster.find(apiVersion, kind))) return false
  return (await describeNearMiss(cluster, apiVersion, kind)) === undefined
}
