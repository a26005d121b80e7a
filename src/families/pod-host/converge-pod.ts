import type { Cluster } from '../../kube/cluster.js'
import type { Change } from '../../kube/object/change.js'
import { nameOf, targetOf, type Target } from '../../kube/object/resource.js'
import { writeBatch } from '../../kube/write/batch.js'
import { explaining } from '../../kube/write/explain.js'
import { remove } from '../../kube/write/remove.js'
import { updateObject, type Shape } from '../../kube/write/update.js'
import { InputError } from '../../values/input-error.js'
import { withoutNulls } from '../../values/json-edit.js'
import type { JsonObject } from '../../values/json.js'
import type { Container, Scope } from './container.js'
import { desiredDeployment, type PodRequest } from './deployment.js'
import {
  CONTAINER_LABEL,
  containerOfService,
  desiredService,
  scopeOfService,
  servedScopes,
  serviceNames,
} from './services.js'

/** Writes the Deployment and then its Services. Each change is yielded as it is made, so that a failure loses none. */
export async function* convergePod(cluster: Cluster, request: PodRequest): AsyncGenerator<Change> {
  const { name, namespace, add } = request
  const target = { resource: await cluster.require('apps/v1', 'Deployment'), namespace, name }
  const deployment = await rewrite(cluster, target, request, live =>
    desiredDeployment(live, request, text => cluster.announce(text)),
  )
  yield deployment

  const resource = await cluster.require('v1', 'Service')
  const services = await servicesOf(cluster, request)
  const own = services.filter(each => containerOfService(each) === (add?.name ?? request.remove))
  const scopes = add ? servedScopes(add) : []
  yield* writeBatch(cluster, scopes, {
    async write(on, scope) {
      const container = add as Container
      const old = own.find(each => scopeOfService(each) === scope)
      const name = old ? nameOf(old) : await freeName(on, { ...target, resource }, container, scope)
      return rewrite(on, { resource, namespace, name }, request, live =>
        desiredService(live, request, { container, scope, name }),
      )
    },
  })
  const isPodGone = request.remove && !deployment.after
  const unwanted = isPodGone ? services : own.filter(each => !scopes.includes(scopeOfService(each)))
  yield* writeBatch(cluster, unwanted, { write: (on, service) => remove(on, targetOf(resource, service)) })
}

/** Only those that pod_host created: another Service may well carry the label `id`. */
export async function servicesOf(cluster: Cluster, { name, namespace }: PodRequest): Promise<JsonObject[]> {
  const labelSelector = `id=${name},${CONTAINER_LABEL}`
  return cluster.store.list(await cluster.require('v1', 'Service'), { namespace, labelSelector })
}

async function freeName(cluster: Cluster, pod: Target, container: Container, scope: Scope): Promise<string> {
  const names = serviceNames(pod.name, container.name, scope)
  for (const name of names) if (!(await cluster.store.get({ ...pod, name }))) return name
  throw new InputError(`The Service name ${names.join(' and ')} is taken. Rename the pod or the container.`)
}

/** Makes an object what `desired` derives from the live one, or deletes it if that is undefined. */
async function rewrite(
  cluster: Cluster,
  target: Target,
  request: PodRequest,
  desired: (live: JsonObject | undefined) => JsonObject | undefined,
): Promise<Change> {
  const shape: Shape = live => {
    const wanted = desired(live)
    return wanted ? withoutNulls(wanted) : null
  }
  const options = { awaitsDeletion: !request.remove, goneTimeoutMs: request.goneTimeoutMs }
  return explaining(target, updateObject(cluster, target, shape, options))
}
