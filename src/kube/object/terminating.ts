import { dig, listAt, objectAt, stringifyJson, type Json, type JsonObject } from '../../values/json.js'

/** Kubernetes' own controllers clear these, at once unless the object is still in use. */
const BUILT_IN_FINALIZER =
  /^(orphan|foregroundDeletion|kubernetes\.io\/(pvc?|vac)-protection|customresourcecleanup\.apiextensions\.k8s\.io|batch\.kubernetes\.io\/job-tracking|networking\.k8s\.io\/service-cidr-finalizer)$/

export const isBuiltInFinalizer = (name: Json): boolean => typeof name === 'string' && BUILT_IN_FINALIZER.test(name)

const FINALIZERS = ['metadata', 'finalizers']

/** Whether a patch of any type is about finalizers. */
export const namesFinalizers = (patch: Json): boolean => /["/]finalizers["/]/.test(stringifyJson(patch))

export interface Sending {
  /** What the last apply set. An apply removes a finalizer by leaving it out. */
  applied?: JsonObject
  /** A strategic patch adds to the finalizers, and its list removes none. */
  isStrategic?: boolean
}

/** Whether a manifest is meant to remove a terminating object's finalizers, and not to keep the object. */
export function removesFinalizers(
  manifest: JsonObject,
  live: JsonObject,
  { applied, isStrategic }: Sending = {},
): boolean {
  const metadata = objectAt(manifest, 'metadata')
  // Only an edited copy of the terminating object has its deletionTimestamp.
  if (metadata['$deleteFromPrimitiveList/finalizers'] || metadata.deletionTimestamp) return true
  const [named, held] = [listAt(manifest, ...FINALIZERS), listAt(live, ...FINALIZERS)]
  if (listAt(applied, ...FINALIZERS).some(name => held.includes(name) && !named.includes(name))) return true
  const isWhole = ['spec', 'data'].some(key => manifest[key] !== undefined)
  // A namespace has a second list, in its spec.
  return ['metadata', 'spec'].some(part => {
    const given = dig(manifest, part, 'finalizers')
    if (given === undefined) return false
    const kept = listAt(given)
    const isAddedTo = isWhole && isStrategic && part === 'metadata' && given !== null
    const dropped = isAddedTo ? [] : listAt(live, part, 'finalizers').filter(name => !kept.includes(name))
    if (kept.length === 0) return dropped.length > 0 || !isWhole || part === 'spec'
    // A whole manifest seldom names the finalizers that Kubernetes adds.
    return dropped.some(name => !isWhole || !isBuiltInFinalizer(name))
  })
}
