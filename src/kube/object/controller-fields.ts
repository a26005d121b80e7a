import { withValue, type Path } from '../../values/json-edit.js'
import { dig, listAt, objectAt, type JsonObject } from '../../values/json.js'
import { JOB_FIELDS } from './allocated-fields.js'
import { isTerminating, isKind, type Resource } from './resource.js'

export const isAggregatedRole = (resource: Resource, manifest: JsonObject): boolean =>
  isKind(resource, 'rbac.authorization.k8s.io', 'ClusterRole') && Boolean(manifest.aggregationRule)

/** The control plane writes the rules of an aggregated role; the customary `rules: []` must not wipe them. */
export const keepAggregatedRules = (resource: Resource, manifest: JsonObject, live: JsonObject): JsonObject =>
  isAggregatedRole(resource, manifest) ? withValue(manifest, ['rules'], live.rules) : manifest

const FILLED_IN = new Map<string, Path[]>([
  ['batch/Job', JOB_FIELDS],
  ['/PersistentVolumeClaim', ['volumeName', 'storageClassName'].map(key => ['spec', key])],
  ['/PersistentVolume', [['spec', 'claimRef']]],
])
const THEIR_ANNOTATION = /^(deployment|pv|volume|volume\.beta)\.kubernetes\.io\//
const THEIR_FINALIZER = /^kubernetes\.io\/pvc?-protection$/

/** A replacement that dropped what the control plane filled in would be refused, or undone at once, on every run. */
export function keepFilledIn({ group, kind }: Resource, manifest: JsonObject, live: JsonObject): JsonObject {
  const annotations = Object.keys(objectAt(live, 'metadata', 'annotations')).filter(key => THEIR_ANNOTATION.test(key))
  const paths = [
    ...(FILLED_IN.get(`${group}/${kind}`) ?? []),
    ...annotations.map(key => ['metadata', 'annotations', key]),
  ]
  // A Job with no labels of its own is given its pods' labels.
  if (kind === 'Job' && !dig(manifest, 'metadata', 'labels')) paths.push(...podLabelsOf(manifest))
  const kept = paths.reduce((next, path) => withValue(next, path, dig(next, ...path) ?? dig(live, ...path)), manifest)

  const own = listAt(manifest, 'metadata', 'finalizers')
  const theirs = listAt(live, 'metadata', 'finalizers').filter(
    name => typeof name === 'string' && THEIR_FINALIZER.test(name) && !own.includes(name),
  )
  return theirs.length && !isTerminating(live) ? withValue(kept, ['metadata', 'finalizers'], [...own, ...theirs]) : kept
}

const podLabelsOf = (job: JsonObject): Path[] =>
  Object.keys(objectAt(job, 'spec', 'template', 'metadata', 'labels')).map(key => ['metadata', 'labels', key])

/** A bare `annotations:` clears them all in a patch. The control plane would put its own back, on every run. */
export function spareTheirAnnotations(patch: JsonObject, live: JsonObject): JsonObject {
  const path = ['metadata', 'annotations']
  const keys = Object.keys(objectAt(live, ...path))
  const others = keys.filter(key => !THEIR_ANNOTATION.test(key))
  if (dig(patch, ...path) !== null || others.length === keys.length) return patch
  return withValue(patch, path, Object.fromEntries(others.map(key => [key, null])))
}
