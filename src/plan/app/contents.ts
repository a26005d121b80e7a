// What would go along with a namespace or a CRD.
import pMap from 'p-map'
import { AT_ONCE } from '../../kube/client/prefetch.js'
import type { Cluster } from '../../kube/cluster.js'
import { describe, isInEveryNamespace, isTerminating, nameOf, targetOf, uidOf } from '../../kube/object/resource.js'
import type { Target } from '../../kube/object/resource.js'
import { InputError } from '../../values/input-error.js'
import { objectsAt, textAt, type JsonObject } from '../../values/json.js'
import { ownersOf } from './marks.js'

export interface Held {
  target: Target
  object: JsonObject
}

/** What OpenShift puts in every project, by kind and name. */
const IN_EVERY_PROJECT =
  /^(ServiceAccount (builder|deployer)|ConfigMap openshift-service-ca\.crt|Secret (builder|default|deployer)-(dockercfg|token)-\w+|RoleBinding (admin|system:(deployers|image-builders|image-pullers)))$/

/** The first thing that it holds besides those in `going`, by uid, and what those own. */
export async function firstHeldBy(
  cluster: Cluster,
  { target, object }: Held,
  going: Map<string, Target>,
): Promise<string | undefined> {
  const isNamespace = target.resource.kind !== 'CustomResourceDefinition'
  const all = await (isNamespace ? inNamespace(cluster, target.name) : ofDefinition(cluster, object))
  const byUid = new Map(all.map(each => [uidOf(each.object), each]))
  const services = [...going.values()].filter(each => each.resource.kind === 'Service').map(describe)
  const isGoing = (held: Held, depth = 0): boolean => {
    const { resource } = held.target
    if (going.has(uidOf(held.object) ?? '') || isTerminating(held.object)) return true
    if (
      isNamespace &&
      (isInEveryNamespace(held.target) || IN_EVERY_PROJECT.test(`${resource.kind} ${held.target.name}`))
    )
      return true
    if (resource.kind === 'Endpoints') return services.includes(`Service ${held.target.namespace}/${held.target.name}`)
    const owners = resource.kind === 'PersistentVolumeClaim' || depth > 8 ? [] : ownersOf(held.object)
    return (
      owners.length > 0 &&
      owners.every(({ uid, kind }) => {
        const owner = byUid.get(textAt(uid))
        // The garbage collector may have got as far as the owner in between.
        return (
          going.has(textAt(uid) ?? '') || (owner ? isGoing(owner, depth + 1) : kind === 'ReplicaSet' || kind === 'Job')
        )
      })
    )
  }
  const held = all.find(each => !isGoing(each))
  return held && describe(held.target)
}

async function inNamespace(cluster: Cluster, namespace: string): Promise<Held[]> {
  const { resources, broken } = await cluster.preferredKinds()
  if (broken.length) throw new InputError(`${broken.join(', ')} does not answer`)
  // The rest are views of other objects, such as metrics.
  const stored = resources.filter(
    ({ namespaced, verbs, kind }) =>
      namespaced && verbs.includes('list') && verbs.includes('delete') && kind !== 'Event',
  )
  const list = async (resource: Target['resource']): Promise<Held[]> =>
    (await cluster.store.list(resource, { namespace })).map(object => ({ target: targetOf(resource, object), object }))
  return (await pMap(stored, list, { concurrency: AT_ONCE })).flat()
}

async function ofDefinition(cluster: Cluster, crd: JsonObject): Promise<Held[]> {
  const version = objectsAt(crd, 'spec', 'versions').find(each => each.served)
  const apiVersion = `${textAt(crd, 'spec', 'group')}/${textAt(version, 'name')}`
  const resource = version && (await cluster.find(apiVersion, textAt(crd, 'spec', 'names', 'kind') ?? ''))
  if (!resource) throw new InputError(`${nameOf(crd)} is not served, so its objects cannot be listed`)
  return (await cluster.store.list(resource, {})).map(object => ({ target: targetOf(resource, object), object }))
}
