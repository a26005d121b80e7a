import { withValue } from '../../values/json-edit.js'
import { dig, type JsonObject } from '../../values/json.js'
import { annotationOf } from './documents.js'

type Owner = Record<'name' | 'namespace', string>

const [NAME, NAMESPACE] = ['meta.helm.sh/release-name', 'meta.helm.sh/release-namespace']

/** Helm's ownership label and annotations, without which it would not adopt the object. */
export function withMarks(object: JsonObject, { name, namespace }: Owner): JsonObject {
  const labelled = withValue(object, ['metadata', 'labels', 'app.kubernetes.io/managed-by'], 'Helm')
  const named = withValue(labelled, ['metadata', 'annotations', NAME], name)
  return withValue(named, ['metadata', 'annotations', NAMESPACE], namespace)
}

/** The release that a live object is marked for, as namespace/name. */
export function ownerOf(live: JsonObject): string | undefined {
  const name = annotationOf(live, NAME)
  return name && `${annotationOf(live, NAMESPACE) ?? ''}/${name}`
}

export const isOwnedBy = (live: JsonObject, { name, namespace }: Owner): boolean =>
  ownerOf(live) === `${namespace}/${name}`

const POLICY = 'helm.sh/resource-policy'

/** Helm's pruning reads the live object, and spares it only for exactly `keep`. */
export const outlastsPruning = (live: JsonObject): boolean => annotationOf(live, POLICY) === 'keep'

/** Helm's uninstall reads the stored manifest, and leaves an object with any policy at all. */
export const isMarkedToKeep = (manifest: JsonObject): boolean =>
  dig(manifest, 'metadata', 'annotations', POLICY) !== undefined
