import type { Cluster } from '../../kube/cluster.js'
import type { Change } from '../../kube/object/change.js'
import { ApiError } from '../../kube/object/errors.js'
import type { Placed } from '../../kube/object/manifests.js'
import { converge, type ConvergeOptions } from '../../kube/write/converge.js'
import { explainFailure } from '../../kube/write/explain.js'
import type { Adopt } from '../../kube/write/methods.js'
import { InputError } from '../../values/input-error.js'
import type { JsonObject } from '../../values/json.js'
import { keepCertificates } from '../chart/placeholders.js'
import { adoptOwnedFields } from '../openshift/owned-fields.js'

/** Under another name, our writes would be conflicts to Helm 4's server-side apply. */
export const AS_HELM = { fieldManager: 'helm' }

export interface WriteOptions extends Pick<ConvergeOptions, 'ignored' | 'recreate' | 'goneTimeoutMs'> {
  /** The object's manifests in the history, oldest first. */
  earlier: JsonObject[]
  /** Throws if the live object may not be written. */
  guard?: (live: JsonObject) => void | Promise<void>
}

/** By default a three-way merge against the manifests in the history, so that no object carries a copy of its own. */
export function writeObject(
  cluster: Cluster,
  placed: Placed,
  { guard, ...options }: WriteOptions,
  method: 'apply' | 'server-side' = 'apply',
): Promise<Change> {
  const { target, manifest } = placed
  const adopter = async (live: JsonObject): Promise<Adopt> => {
    await guard?.(live)
    const adopt = await adoptOwnedFields(cluster, placed, live, options.earlier.at(-1) ?? {})
    return object => keepCertificates(adopt(object), live)
  }
  const how = { method, query: AS_HELM, forceConflicts: true, adopter }
  return converge(cluster, target, manifest, { ...options, ...how }).catch((cause: unknown) => {
    throw cause instanceof ApiError ? Object.assign(new InputError(explainFailure(target, cause)), { cause }) : cause
  })
}
