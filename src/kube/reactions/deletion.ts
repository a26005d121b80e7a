import { dig, listAt, objectsAt, textAt, type JsonObject } from '../../values/json.js'
import type { Change } from '../object/change.js'
import {
  isInEveryNamespace,
  isKind,
  isTerminating,
  nameOf,
  namespaceOf,
  uidOf,
  type Target,
} from '../object/resource.js'
import { isBuiltInFinalizer } from '../object/terminating.js'
import { LIKELY_MS, isIn, pauseBefore, reaches, untilObject, type Access, type Reaction } from './reaction.js'
import { isForEndpoints } from './workloads.js'

const OWNERS =
  /^(deployments|deploymentconfigs|(replica|stateful|daemon)sets|replicationcontrollers|jobs|poddisruptionbudgets)$/

/** What follows a deletion: finalizers are cleared, dependents are collected, pods are replaced, and quota is given back. */
export function deletionReactions({ target, before, answer }: Change): Reaction[] {
  const finalizers = listAt(answer, 'metadata', 'finalizers')
  if (!before || !finalizers.every(isBuiltInFinalizer)) return []
  const { resource, namespace, name } = target
  const isPod = isKind(resource, '', 'Pod')
  const isControlled = objectsAt(before, 'metadata', 'ownerReferences').some(owner => owner.controller)
  const isReplaced = isControlled && (isPod || isKind(resource, 'apps', 'ReplicaSet'))
  // Until the owner's controller has noticed the deletion, a wait would find the owner ready.
  const seesReplacement = (access: Access): boolean =>
    reaches(access, resource.plural, namespace, name) ||
    (isIn(access, namespace) && access.plural !== resource.plural && OWNERS.test(access.plural ?? ''))
  const seesEffect = (access: Access): boolean =>
    (isIn(access, namespace) && access.plural === 'resourcequotas' && resource.plural !== 'resourcequotas') ||
    (isReplaced && seesReplacement(access)) ||
    (isPod && isForEndpoints(access, namespace))
  const isFinalized = (object: JsonObject): boolean =>
    uidOf(object) !== uidOf(before) || listAt(object, 'metadata', 'finalizers').length === 0
  return [
    ...(finalizers.length ? [untilObject(target, isFinalized)] : []),
    ...(isInEveryNamespace(target) ? [pauseBefore(access => reaches(access, resource.plural, namespace, name))] : []),
    pauseBefore(access => !access.isWrite && seesEffect(access)),
    {
      timeoutMs: LIKELY_MS,
      isPendingIn: object => !isTerminating(object) && isDependentOf(object, target, before),
      cures: /exceeded quota/,
    },
  ]
}

/** The kinds that own their pods through another kind, whose objects are named after them. */
const IN_BETWEEN: Record<string, string> = { Deployment: 'ReplicaSet', CronJob: 'Job' }

function isDependentOf(object: JsonObject, { resource, namespace, name }: Target, deleted: JsonObject): boolean {
  if (namespace && namespaceOf(object) !== namespace) return false
  const uid = uidOf(deleted)
  const isDeleted = (owner: JsonObject): boolean =>
    owner.uid === uid ||
    (owner.kind === IN_BETWEEN[resource.kind] && textAt(owner, 'name')?.replace(/-\w+$/, '') === name)
  if (objectsAt(object, 'metadata', 'ownerReferences').some(isDeleted)) return true
  if (resource.kind === 'Service') return object.kind === 'Endpoints' && nameOf(object) === name
  return uid !== undefined && dig(object, 'metadata', 'annotations', 'kubernetes.io/service-account.uid') === uid
}
