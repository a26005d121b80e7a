import { dig, listAt, objectAt, type Json, type JsonObject } from '../values/json.js'

/** Kubernetes' own controllers clear these, at once unless the object is still in use. */
const BUILT_IN_FINALIZER =
  /^(orphan|foregroundDeletion|kubernetes\.io\/(pvc?|vac)-protection|customresourcecleanup\.apiextensions\.k8s\.io|batch\.kubernetes\.io\/job-tracking|networking\.k8s\.io\/service-cidr-finalizer)$/

export const isBuiltInFinalizer = (name: Json): boolean => typeof name === 'string' && BUILT_IN_FINALIZER.test(name)

/** Whether a manifest is there to let a terminating object go, and not to keep it. */
export function removesFinalizers(manifest: JsonObject, live: JsonObject): boolean {
  const metadata = objectAt(manifest, 'metadata')
  if (metadata['$deleteFromPrimitiveList/finalizers']) return true
  // A namespace has a second list, in its spec.
  return ['metadata', 'spec'].some(part => {
    if (dig(manifest, part, 'finalizers') === undefined) return false
    const kept = listAt(manifest, part, 'finalizers')
    const dropped = listAt(live, part, 'finalizers').filter(name => !kept.includes(name))
    // A whole manifest seldom names the finalizers that Kubernetes adds.
    const isWhole = kept.length > 0 && manifest.spec !== undefined
    return kept.length === 0 || dropped.some(name => !isWhole || !isBuiltInFinalizer(name))
  })
}
