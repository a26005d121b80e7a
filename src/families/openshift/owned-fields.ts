import sortBy from 'lodash/sortBy.js'
import type { Cluster } from '../../kube/cluster.js'
import { unlessForbidden } from '../../kube/object/errors.js'
import { readLastApplied } from '../../kube/object/last-applied.js'
import type { Placed } from '../../kube/object/manifests.js'
import { describe, type Resource, type Target } from '../../kube/object/resource.js'
import type { Adopt } from '../../kube/write/methods.js'
import { withValue, type Path } from '../../values/json-edit.js'
import { dig, listAt, objectsAt, textAt, type Json, type JsonObject } from '../../values/json.js'
import { isListed, keepTheirItems } from './shared-list.js'
import { keepOtherSubjects } from './subjects.js'
import { keepTriggeredImages, keepTriggerState } from './triggers.js'

/** Takes a manifest, the live object and the manifest applied before; gives the manifest to apply. */
export type Rule = (manifest: JsonObject, live: JsonObject, last: JsonObject) => JsonObject

const REPLICAS = ['spec', 'replicas']

/** What controllers own is copied from the live object: leaving it out would have the merge remove it. */
export async function adoptOwnedFields(
  cluster: Cluster,
  { target, manifest }: Placed,
  live: JsonObject,
  last = readLastApplied(live),
): Promise<Adopt> {
  const rules = [keepTriggeredImages, ...rulesFor(target.resource)]
  if (/^(Cluster)?RoleBinding$/.test(target.resource.kind)) rules.push(keepOtherSubjects)

  const replicas = dig(live, ...REPLICAS)
  const wouldScale = (dig(manifest, ...REPLICAS) ?? (dig(last, ...REPLICAS) === undefined ? replicas : 1)) !== replicas
  // An autoscaler leaves a workload of no replicas alone.
  if (replicas && wouldScale && (await isAutoscaled(cluster, target)))
    rules.push(object => withValue(object, REPLICAS, replicas))

  return object => rules.reduce((adopted, rule) => rule(adopted, live, last), object)
}

async function isAutoscaled(cluster: Cluster, target: Target): Promise<boolean> {
  const resource = await cluster.find('autoscaling/v1', 'HorizontalPodAutoscaler')
  if (!resource) return false
  const scalers = await cluster.store.list(resource, { namespace: target.namespace }).catch(unlessForbidden)
  if (!scalers)
    cluster.warn(`You may not list autoscalers, so the replicas of ${describe(target)} are set as if it had none.`)
  const scaled = (scalers ?? []).map(scaler => dig(scaler, 'spec', 'scaleTargetRef'))
  return scaled.some(ref => textAt(ref, 'kind') === target.resource.kind && textAt(ref, 'name') === target.name)
}

/** For a field that the server fills in when it is left blank. */
const keepIfBlank =
  (path: Path): Rule =>
  (manifest, live) =>
    dig(manifest, ...path) || !dig(live, ...path) ? manifest : withValue(manifest, path, dig(live, ...path))

/** Keeps the secrets that others linked to a ServiceAccount, in their live order. */
const keepLinked =
  (key: string): Rule =>
  (manifest, live, last) => {
    if (manifest[key] === undefined && last[key] === undefined) return manifest
    return keepTheirItems(key, manifest, live, { isTheirs: link => !isListed(last, key, link) })
  }

/** The server sorts an ImageStream's tags, and counts each one's imports in `generation`. */
const keepTagState: Rule = (manifest, live) => {
  const liveTags = objectsAt(live, 'spec', 'tags')
  const position = (tag: Json): number => liveTags.findIndex(each => each.name === textAt(tag, 'name'))
  if (listAt(manifest, 'spec', 'tags').length === 0) return manifest
  const tags = sortBy(objectsAt(manifest, 'spec', 'tags'), tag => (position(tag) < 0 ? Infinity : position(tag)))
  const withGeneration = (tag: JsonObject): JsonObject =>
    withValue(tag, ['generation'], liveTags[position(tag)]?.generation ?? tag.generation)
  return withValue(manifest, ['spec', 'tags'], tags.map(withGeneration))
}

export const rulesFor = ({ kind, group }: Resource): Rule[] => RULES.get(`${kind}.${group}`) ?? []

const RULES = new Map<string, Rule[]>([
  ['DeploymentConfig.apps.openshift.io', [keepTriggerState('imageChangeParams', 'lastTriggeredImage')]],
  ['BuildConfig.build.openshift.io', [keepTriggerState('imageChange', 'lastTriggeredImageID')]],
  ['ImageStream.image.openshift.io', [keepTagState]],
  ['Route.route.openshift.io', [keepIfBlank(['spec', 'host'])]],
  ['ServiceAccount.', [keepLinked('secrets'), keepLinked('imagePullSecrets')]],
  ['PersistentVolumeClaim.', [keepIfBlank(['spec', 'volumeName'])]],
])
