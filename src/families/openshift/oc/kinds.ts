import uniqBy from 'lodash/uniqBy.js'
import type { Cluster } from '../../../kube/cluster.js'
import type { Resource } from '../../../kube/object/resource.js'
import { InputError } from '../../../values/input-error.js'
import { RBAC } from '../subjects.js'

const PROJECT = /^project(request)?s?(\.project\.openshift\.io)?$/i
const LEGACY_ROLE = /^((?:cluster)?role(?:binding)?s?)\.authorization\.openshift\.io$/i
/** `deployments.v1.apps` */
const VERSIONED = /^([^.]+)\.(v\d+(?:(?:alpha|beta)\d+)?)\.(.+)$/i

/** What oc means by `all`. */
const ALL = {
  v1: 'Pod ReplicationController Service',
  'apps/v1': 'DaemonSet Deployment ReplicaSet StatefulSet',
  'autoscaling/v1': 'HorizontalPodAutoscaler',
  'batch/v1': 'CronJob Job',
  'apps.openshift.io/v1': 'DeploymentConfig',
  'build.openshift.io/v1': 'BuildConfig Build',
  'image.openshift.io/v1': 'ImageStream',
  'route.openshift.io/v1': 'Route',
}

/** A kind as oc's command line spells it: `dc`, `ConfigMap`, `routes.route.openshift.io`. */
export async function resolveKind(cluster: Cluster, spelling: string): Promise<Resource> {
  if (PROJECT.test(spelling))
    return (await cluster.find('project.openshift.io/v1', 'Project')) ?? cluster.require('v1', 'Namespace')
  const [, role] = LEGACY_ROLE.exec(spelling) ?? []
  if (role) return (await cluster.find('authorization.openshift.io/v1', role)) ?? cluster.require(`${RBAC}/v1`, role)
  const [, name, version, group] = VERSIONED.exec(spelling) ?? []
  return name ? cluster.require(`${group}/${version}`.toLowerCase(), name) : cluster.require(undefined, spelling)
}

/** Also `svc,route` and `all`. */
export async function resolveKinds(cluster: Cluster, spellings: string): Promise<[Resource, ...Resource[]]> {
  const resolve = async (spelling: string): Promise<(Resource | undefined)[]> => {
    if (spelling.toLowerCase() !== 'all') return [await resolveKind(cluster, spelling)]
    const kinds = Object.entries(ALL).flatMap(([api, names]) => names.split(' ').map(kind => cluster.find(api, kind)))
    return Promise.all(kinds)
  }
  const found = await Promise.all((spellings.match(/[^\s,]+/g) ?? []).map(resolve))
  const served = found.flat().filter(resource => resource !== undefined)
  const [first, ...others] = uniqBy(served, ({ plural, group }) => `${plural}.${group}`)
  if (!first) throw new InputError("The argument 'kind' is empty. Give one such as dc or configmap.")
  return [first, ...others]
}
