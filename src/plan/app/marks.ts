// What an object itself says about whose it is.
import { isInEveryNamespace, isKind, type Target } from '../../kube/object/resource.js'
import { objectAt, objectsAt, textAt, type JsonObject } from '../../values/json.js'

/** Each counts as an annotation or as a label. */
const KEEP_MARKS: [key: string, value: RegExp][] = [
  ['trueup/keep', /^(?!false$)/i],
  ['helm.sh/resource-policy', /keep/i],
  ['kustomize.toolkit.fluxcd.io/prune', /disabled/i],
  ['argocd.argoproj.io/sync-options', /Prune=(false|confirm)|Delete=(false|confirm)/i],
  ['kapp.k14s.io/delete-strategy', /orphan/i],
  ['cli-utils.sigs.k8s.io/on-remove', /keep/i],
  ['client.lifecycle.config.k8s.io/deletion', /detach/i],
]

export const ownersOf = (object: JsonObject): JsonObject[] => objectsAt(object, 'metadata', 'ownerReferences')

export function keepMarkOn(object: JsonObject): string | undefined {
  const isMarked = ([key, wanted]: (typeof KEEP_MARKS)[number]): boolean =>
    ['annotations', 'labels'].some(place => {
      const value = objectAt(object, 'metadata', place)[key]
      return typeof value === 'string' && wanted.test(value)
    })
  return KEEP_MARKS.find(isMarked)?.[0]
}

/** As namespace/name. */
export function releaseOwning(object: JsonObject): string | undefined {
  const [namespace, name] = ['namespace', 'name'].map(key =>
    textAt(object, 'metadata', 'annotations', `meta.helm.sh/release-${key}`),
  )
  return name && `${namespace}/${name}`
}

/** Says that a controller or a release has the object, if one has. */
export function otherOwnerOf(object: JsonObject): string | undefined {
  const controller = ownersOf(object).find(owner => owner.controller === true)
  if (controller) return `the ${textAt(controller, 'kind')} ${textAt(controller, 'name')} controls it`
  const release = releaseOwning(object)
  return release && `it belongs to the release ${release}`
}

/** A command of the playbook's may declare it now, which the run cannot see. */
export const isAppliedByKubectl = (object: JsonObject): boolean =>
  objectsAt(object, 'metadata', 'managedFields').some(
    ({ manager, operation }) =>
      manager === 'kubectl-client-side-apply' || (manager === 'kubectl' && operation === 'Apply'),
  )

/** It came with the cluster, so a task that declares it only patches it. */
export const isClustersOwn = (target: Target, object: JsonObject): boolean =>
  isInEveryNamespace(target) ||
  isKind(target.resource, '', 'Node') ||
  (/^(Namespace|Project)$/.test(target.resource.kind) && /^(default$|kube-|openshift(-|$))/.test(target.name)) ||
  target.namespace === 'kube-system' ||
  textAt(object, 'metadata', 'labels', 'kubernetes.io/bootstrapping') !== undefined
