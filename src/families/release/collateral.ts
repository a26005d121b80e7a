import uniqBy from 'lodash/uniqBy.js'
import pMap from 'p-map'
import { readApiList, readResourceList } from '../../kube/client/api-lists.js'
import { retrying } from '../../kube/client/retry.js'
import { resourcesOfCrd } from '../../kube/object/crd.js'
import { ApiError, hasStatus } from '../../kube/object/errors.js'
import {
  apiPath,
  describe,
  groupOf,
  isCrd,
  isTerminating,
  isKind,
  nameOf,
  targetOf,
  type Resource,
  type Target,
} from '../../kube/object/resource.js'
import { objectsAt, textAt, type JsonObject } from '../../values/json.js'
import { annotationOf } from '../chart/documents.js'
import { isRecordName } from '../chart/record.js'
import { lockName } from './lock.js'
import type { Run } from './run.js'

const MAX_NAMED = 3
/** What Kubernetes and OpenShift put into every namespace, or keep there about other objects. */
const DEFAULT_OBJECTS =
  /^((Event|Endpoints|Lease) .*|ServiceAccount (default|builder|deployer)|ConfigMap (kube-root|openshift-service)-ca\.crt|RoleBinding system:.*)$/
const DEFAULT_OBJECT_GROUP = /^(|(events|coordination|rbac\.authorization)\.k8s\.io|authorization\.openshift\.io)$/

export const isNamespace = (resource: Resource): boolean =>
  isKind(resource, '', 'Namespace') || isKind(resource, 'project.openshift.io', 'Project')

/** Someone has deleted a CRD since the groups were listed. */
const isGroupGone = (error: unknown): boolean => hasStatus(error, 404)

/** Deleting a namespace or a CRD deletes all that is in it. Names what else that would delete. */
export async function collateralOf(run: Run, target: Target, live: JsonObject): Promise<string | undefined> {
  // Looking takes a request for each kind, and the dry run loses nothing by keeping the object.
  if (run.isDryRunPass && (isNamespace(target.resource) || isCrd(target.resource))) return 'it has not been looked into'
  if (isCrd(target.resource) && resourcesOfCrd(live).length === 0)
    return 'it serves no version, so what it holds cannot be listed'
  try {
    const others = isNamespace(target.resource)
      ? await retrying(() => inNamespace(run, target.name), isGroupGone, run.cluster.signal)
      : isCrd(target.resource)
        ? await ofCrd(run, live)
        : []
    const more = others.length > MAX_NAMED ? ` and ${others.length - MAX_NAMED} more` : ''
    return others.length ? `it still holds ${others.slice(0, MAX_NAMED).map(describe).join(', ')}${more}` : undefined
  } catch (error) {
    if (!(error instanceof ApiError)) throw error
    return `what it holds cannot be listed (${error.message})`
  }
}

async function ofCrd({ cluster }: Run, crd: JsonObject): Promise<Target[]> {
  const [resource] = resourcesOfCrd(crd)
  if (!resource) return []
  const objects = await cluster.store.list(resource, {})
  return objects.filter(object => !isTerminating(object)).map(object => targetOf(resource, object))
}

async function inNamespace(run: Run, namespace: string): Promise<Target[]> {
  // The server warns of each deprecated kind that is listed, and the user has asked for none of them.
  const cluster = run.cluster.withWarnings(() => undefined)
  const isBookkeeping = (object: JsonObject): boolean =>
    namespace === run.namespace && (nameOf(object) === lockName(run.name) || isRecordName(nameOf(object), run.name))
  const counts = ({ group, kind }: Resource, object: JsonObject): boolean =>
    !isTerminating(object) &&
    !isBookkeeping(object) &&
    !annotationOf(object, 'kubernetes.io/service-account.name') &&
    !(DEFAULT_OBJECT_GROUP.test(group) && DEFAULT_OBJECTS.test(`${kind} ${nameOf(object)}`))

  const ofKind = async (resource: Resource): Promise<Target[]> => {
    const found: Target[] = []
    for (const object of await cluster.store.list(resource, { namespace }))
      if (counts(resource, object) && !(await goesWithOwners(run, object))) found.push(targetOf(resource, object))
    return found
  }
  return (await pMap(await namespacedKinds(run), ofKind, { concurrency: 8 })).flat()
}

/** Read afresh, and from every version: a group need not serve all its kinds in the one that it prefers. */
async function namespacedKinds({ cluster }: Run): Promise<Resource[]> {
  const versions = ['v1', ...readApiList(await cluster.api.json({ path: '/apis' })).map(each => each.apiVersion)]
  const read = async (apiVersion: string): Promise<Resource[]> =>
    readResourceList(apiVersion, await cluster.api.json({ path: apiPath(apiVersion) }))
  const all = [...(await pMap(versions, read, { concurrency: 8 })).flat(), ...cluster.wouldBeKinds]
  const stored = all.filter(({ namespaced, verbs }) => namespaced && verbs.includes('list') && verbs.includes('delete'))
  return uniqBy(stored, ({ plural, group }) => `${plural}.${group}`)
}

/** An owner in the namespace is checked by itself. A cluster-scoped one that stays would lose the object. */
async function goesWithOwners({ cluster }: Run, object: JsonObject): Promise<boolean> {
  const owners = objectsAt(object, 'metadata', 'ownerReferences')
  for (const reference of owners) {
    const [apiVersion = '', kind = ''] = [textAt(reference, 'apiVersion'), textAt(reference, 'kind')]
    const resource =
      (await cluster.find(apiVersion, kind)) ?? (await cluster.find(undefined, `${kind}.${groupOf(apiVersion)}`))
    if (!resource || resource.namespaced || isNamespace(resource)) continue
    const owner = await cluster.store.get({ resource, name: textAt(reference, 'name') ?? '' })
    if (owner && !isTerminating(owner)) return false
  }
  return owners.length > 0
}
