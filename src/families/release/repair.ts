import type { Cluster } from '../../kube/cluster.js'
import type { Change } from '../../kube/object/change.js'
import type { Placed } from '../../kube/object/manifests.js'
import { dig, listAt, objectAt, objectsAt, textAt, type JsonObject } from '../../values/json.js'
import { writeObject, type WriteOptions } from './write-object.js'

export interface RepairOptions extends WriteOptions {
  /** Helm's record of the deployed revision. */
  record: JsonObject
}

/** Makes one object of a deployed revision match its manifest again, or creates it. The manifest has Helm's marks. */
export async function repairObject(
  cluster: Cluster,
  placed: Placed,
  { record, ...options }: RepairOptions,
): Promise<Change> {
  if (record.apply_method !== 'ssa') return writeObject(cluster, placed, options)
  // Helm's next apply would conflict with a patch, even one under its own name. But an apply also counts a new owner of
  // an equal value as a change, so the merge says whether there is drift.
  const merged = await writeObject(cluster.asDryRun(), placed, options)
  return merged.changed ? writeObject(cluster, placed, options, 'server-side') : merged
}

export const NEEDS_HOOK = 'It needs its certificate from a hook. To run the hooks, upgrade the release.'

/** A webhook that came back without the certificate that a hook gave it would turn away every request that it matches. */
export function needsHook(manifest: JsonObject, record: JsonObject): boolean {
  const events = objectsAt(record, 'hooks').flatMap(hook => listAt(hook, 'events'))
  const isInjected = Object.keys(objectAt(manifest, 'metadata', 'annotations')).some(key => /\/inject-ca/.test(key))
  const lacksCertificate = ({ clientConfig }: JsonObject): boolean =>
    Boolean(dig(clientConfig, 'service')) && ['', 'Cg=='].includes(textAt(clientConfig, 'caBundle') ?? '')
  return (
    (events.includes('post-install') || events.includes('post-upgrade')) &&
    !isInjected &&
    objectsAt(manifest, 'webhooks').some(lacksCertificate)
  )
}
