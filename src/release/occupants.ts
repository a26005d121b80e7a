import pMap from 'p-map'
import { resourcesOfCrd } from '../kube/crd.js'
import { ApiError, hasStatus } from '../kube/errors.js'
import {
  apiPath,
  describe,
  isCrd,
  isGoing,
  isKind,
  nameOf,
  targetOf,
  type Resource,
  type Target,
} from '../kube/resource.js'
import { retrying } from '../kube/retry.js'
import { listAt, objectsAt, textAt, type JsonObject } from '../values/json.js'
import { annotationOf } from './documents.js'
import { lockName } from './lock.js'
import { isRecordName } from './record.js'
import type { Run } from './run.js'

const MOST_NAMED = 3
/** What Kubernetes and OpenShift put into every namespace, or keep there about other objects. */
const FURNITURE =
  /^((Event|Endpoints|Lease) .*|ServiceAccount (default|builder|deployer)|ConfigMap (kube-root|openshift-service)-ca\.crt|RoleBinding system:.*)$/

export const isNamespace = (resource: Resource): boolean =>
  isKind(resource, '', 'Namespace') || isKind(resource, 'project.openshift.io', 'Project')

/** Someone has deleted a CRD since the groups were listed. */
const isGroupGone = (error: unknown): boolean => hasStatus(error, 404)

/** Deleting a namespace or a CRD deletes all that is in it. Says what that would be, once the release's own have gone. */
export async function collateralOf(run: Run, target: Target, live: JsonObject): Promise<string | undefined> {
  // Looking takes a request for each kind, and a trial loses nothing by keeping it.
  if (run.isTrial && (isNamespace(target.resource) || isCrd(target.resource))) return 'it has not been looked into'
  if (isCrd(target.resource) && resourcesOfCrd(live).length === 0)
    return 'it serves no version, so what it holds cannot be listed'
  try {
    const others = isNamespace(target.resource)
      ? await retrying(() => inNamespace(run, target.name), isGroupGone, run.cluster.signal)
      : isCrd(target.resource)
        ? await ofCrd(run, live)
        : []
    const more = others.length > MOST_NAMED ? ` and ${others.length - MOST_NAMED} more` : ''
    return others.length ? `it still holds ${others.slice(0, MOST_NAMED).map(describe).join(', ')}${more}` : undefined
  } catch (error) {
    if (!(error instanceof ApiError)) throw error
    return `what it holds cannot be listed (${error.message})`
  }
}

async function ofCrd({ cluster }: Run, crd: JsonObject): Promise<Target[]> {
  const [resource] = resourcesOfCrd(crd)
  if (!resource) return []
  const objects = await cluster.store.list(resource, {})
  return objects.filter(object => !isGoing(object)).map(object => targetOf(resource, object))
}

async function inNamespace(run: Run, namespace: string): Promise<Target[]> {
  const { cluster } = run
  const groups = objectsAt(await cluster.api.json({ path: '/apis' }), 'groups')
  const versions = ['v1', ...groups.flatMap(group => textAt(group, 'preferredVersion', 'groupVersion') ?? [])]
  const isBookkeeping = (object: JsonObject): boolean =>
    namespace === run.namespace && (nameOf(object) === lockName(run.name) || isRecordName(nameOf(object), run.name))
  const counts = (object: JsonObject): boolean =>
    !isGoing(object) &&
    !isBookkeeping(object) &&
    !annotationOf(object, 'kubernetes.io/service-account.name') &&
    !FURNITURE.test(`${textAt(object, 'kind')} ${nameOf(object)}`)

  const inVersion = async (apiVersion: string): Promise<Target[]> => {
    const found: Target[] = []
    for (const entry of objectsAt(await cluster.api.json({ path: apiPath(apiVersion) }), 'resources')) {
      const isStored = entry.namespaced && ['list', 'delete'].every(verb => listAt(entry, 'verbs').includes(verb))
      const resource = isStored && (await cluster.find(apiVersion, textAt(entry, 'name') ?? ''))
      if (!resource) continue
      for (const object of (await cluster.store.list(resource, { namespace })).filter(counts))
        if (!(await goesWithOwners(run, object))) found.push(targetOf(resource, object))
    }
    return found
  }
  return (await pMap(versions, inVersion, { concurrency: 8 })).flat()
}

/** An owner in the namespace is judged in its own right. One outside it that stays would lose the object. */
async function goesWithOwners({ cluster }: Run, object: JsonObject): Promise<boolean> {
  const owners = objectsAt(object, 'metadata', 'ownerReferences')
  for (const reference of owners) {
    const resource = await cluster.find(textAt(reference, 'apiVersion'), textAt(reference, 'kind') ?? '')
    if (!resource || resource.namespaced || isNamespace(resource)) continue
    const owner = await cluster.store.get({ resource, name: textAt(reference, 'name') ?? '' })
    if (owner && !isGoing(owner)) return false
  }
  return owners.length > 0
}
