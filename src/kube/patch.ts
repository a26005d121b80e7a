import type { JsonObject } from '../values/json.js'
import type { Cluster } from './cluster.js'
import { sameObject } from './compare.js'
import type { Path } from './edit.js'
import { hasStatus } from './errors.js'
import { applyJsonPatch } from './json-patch.js'
import { describe, type Target } from './resource.js'
import { mustExist } from './select.js'
import { readThenWrite, type Change, type Plan } from './write-path.js'

/** Applies a JSON patch to an object that exists, at most once. */
export async function patchObject(
  cluster: Cluster,
  target: Target,
  operations: JsonObject[],
  ignored?: Path[],
): Promise<Change> {
  let read: JsonObject = {}
  const plan: Plan = async (live, doubted) => {
    read = mustExist(target, live)
    if (!doubted || (await sameObject(doubted, read, [['status']])))
      return { verb: 'patch', type: 'json', body: operations }
    // Sent twice, a patch would append twice, or remove a second item.
    cluster.warn(`The answer to the patch was lost. ${describe(target)} has changed since, so it was not sent again.`)
    return undefined
  }
  try {
    return await readThenWrite(cluster, target, plan, ignored)
  } catch (error) {
    // The server does not say which operation it could not apply. Applying them here throws the error that does.
    if (hasStatus(error, 422) && error.causes.length === 0) applyJsonPatch(read, operations)
    throw error
  }
}
