import { isDeepStrictEqual } from 'node:util'
import { dig, objectAt, type JsonObject } from '../../values/json.js'
import type { Change } from '../object/change.js'
import { ADMISSION } from '../object/resource.js'
import { LIKELY_MS, pauseBefore, untilObject, type Access, type Reaction } from './reaction.js'

/** The API server compiles changed policies once a second. */
const POLICY_MS = 1500

const CREATES_PODS = 'pods|deployments|deploymentconfigs|(replica|stateful|daemon)sets|replicationcontrollers|jobs'
const CREATES_CLAIMS = 'persistentvolumeclaims|statefulsets'

/** The kinds that admission reads, each with the resources whose writes it affects. */
const AFFECTED_KINDS = new Map(
  Object.entries({
    '/LimitRange': `${CREATES_PODS}|${CREATES_CLAIMS}`,
    'scheduling.k8s.io/PriorityClass': CREATES_PODS,
    'node.k8s.io/RuntimeClass': CREATES_PODS,
    'security.openshift.io/SecurityContextConstraints': CREATES_PODS,
    'storage.k8s.io/StorageClass': CREATES_CLAIMS,
    'networking.k8s.io/IngressClass': 'ingresses',
  }).map(([kind, plurals]) => [kind, new RegExp(`^(${plurals})$`)]),
)

/** Admission uses the API server's caches, which see a change a moment after it is stored. */
export function admissionReactions({ target, before, after }: Change): Reaction[] {
  const { resource, namespace, name } = target
  const kind = `${resource.group}/${resource.kind}`
  const isWriteIn = (access: Access, where: string | undefined): boolean =>
    access.isWrite && (!where || access.namespace === where)

  if (resource.group === ADMISSION) {
    const isAdmitted = (access: Access): boolean => access.isWrite && access.group !== ADMISSION
    return [pauseBefore(isAdmitted, resource.kind.includes('Policy') ? POLICY_MS : undefined)]
  }
  // Pod Security and webhooks' selectors go by a namespace's labels. A new one is read from the store.
  if (kind === '/Namespace') {
    const isRelabelled = before && after && !isDeepStrictEqual(labelsOf(before), labelsOf(after))
    return isRelabelled ? [pauseBefore(access => isWriteIn(access, name))] : []
  }
  if (kind === '/ResourceQuota') {
    const delays = (access: Access): boolean => isWriteIn(access, namespace) && access.plural !== resource.plural
    return [
      { timeoutMs: LIKELY_MS, cures: /quota/ },
      ...(before ? [pauseBefore(delays)] : []),
      ...(after ? [untilObject(target, isCounted, { delays })] : []),
    ]
  }
  const plurals = AFFECTED_KINDS.get(kind)
  return plurals ? [pauseBefore(access => isWriteIn(access, namespace) && plurals.test(access.plural ?? ''))] : []
}

const labelsOf = (object: JsonObject): unknown => dig(object, 'metadata', 'labels')

const isCounted = (quota: JsonObject): boolean =>
  isDeepStrictEqual(objectAt(quota, 'spec', 'hard'), objectAt(quota, 'status', 'hard'))
