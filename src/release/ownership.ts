import { withValue } from '../kube/edit.js'
import { describe, type Target } from '../kube/resource.js'
import { InputError } from '../values/input-error.js'
import type { JsonObject } from '../values/json.js'
import { annotationOf } from './documents.js'
import type { Settings } from './run.js'

const [NAME, NAMESPACE] = ['meta.helm.sh/release-name', 'meta.helm.sh/release-namespace']

/** Helm's own marks, without which it would not adopt the object. */
export function withMarks(object: JsonObject, { name, namespace }: Pick<Settings, 'name' | 'namespace'>): JsonObject {
  const labelled = withValue(object, ['metadata', 'labels', 'app.kubernetes.io/managed-by'], 'Helm')
  const named = withValue(labelled, ['metadata', 'annotations', NAME], name)
  return withValue(named, ['metadata', 'annotations', NAMESPACE], namespace)
}

/** The release that a live object is marked for, as namespace/name. */
export function ownerOf(live: JsonObject): string | undefined {
  const name = annotationOf(live, NAME)
  return name && `${annotationOf(live, NAMESPACE) ?? ''}/${name}`
}

export const isOwnedBy = (live: JsonObject, { name, namespace }: Settings): boolean =>
  ownerOf(live) === `${namespace}/${name}`

/** `isKnown` says that the release is known to have made it, so that marks which were lost do not matter. */
export function requireOwnership(settings: Settings, target: Target, live: JsonObject, isKnown: boolean): void {
  const owner = ownerOf(live)
  if (settings.takeOwnership || isOwnedBy(live, settings) || (isKnown && !owner)) return
  throw new InputError(
    `${describe(target)} exists and ${owner ? `belongs to the release ${owner}` : 'is owned by no release'}. ` +
      "Rename one of the two, or take it over with 'take_ownership: true'.",
  )
}

/** As in Helm, any policy keeps the object: `keep` is the only one there is. */
export const isMarkedToKeep = (object: JsonObject): boolean => Boolean(annotationOf(object, 'helm.sh/resource-policy'))
