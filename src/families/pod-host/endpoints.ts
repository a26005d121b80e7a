import type { Selection } from '../../kube/client/store.js'
import type { Cluster } from '../../kube/cluster.js'
import { unlessForbidden } from '../../kube/object/errors.js'
import { nameOf } from '../../kube/object/resource.js'
import { dig, objectsAt, textAt, type Json, type JsonObject } from '../../values/json.js'
import type { Scope } from './container.js'
import { servicesOf } from './converge-pod.js'
import { containersOf, type PodRequest } from './deployment.js'
import { containerOfService, scopeOfService } from './services.js'

interface Address {
  scope: Scope
  address: Json | undefined
  port: Json | undefined
  serviceName?: string
}

/** Where the ports of the task's container, or else of every container, can be reached: the nearest way first. */
export async function endpointsOf(cluster: Cluster, pod: PodRequest, deployment: JsonObject): Promise<JsonObject[]> {
  const containers = containersOf(deployment).filter(({ name }) => !pod.add || name === pod.add.name)
  const services = await servicesOf(cluster, pod)
  const ports = containers.flatMap(({ name, ports }) => objectsAt(ports).map(port => ({ container: name, port })))
  const nodes = services.some(each => scopeOfService(each) !== 'internal') ? await nodeAddresses(cluster) : []
  const hosts = ports.some(({ port }) => port.hostPort) ? await hostAddresses(cluster, pod) : []

  return ports.flatMap(({ container, port: { containerPort, protocol, hostPort } }) => {
    const addresses: Address[] = [{ scope: 'host', address: '127.0.0.1', port: containerPort }]
    let portScope: Scope = hostPort ? 'node' : 'host'
    if (hostPort) addresses.push(...hosts.map(address => ({ scope: portScope, address, port: hostPort })))
    for (const scope of ['internal', 'cloud', 'public'] as const) {
      const service = services.find(each => containerOfService(each) === container && scopeOfService(each) === scope)
      const served = objectsAt(service, 'spec', 'ports').find(
        each => each.port === containerPort && each.protocol === protocol,
      )
      if (!service || !served) continue
      portScope = scope
      addresses.push(...serviceAddresses(service, served, nodes))
    }
    const common = { portScope, containerPort, protocol, applicationName: container, podId: pod.name }
    return addresses.map(each => ({ serviceName: null, ...each, ...common }))
  })
}

function serviceAddresses(service: JsonObject, { port, nodePort }: JsonObject, nodes: string[]): Address[] {
  // What a dry run allocates is not what the real run would get.
  const known = (value: Json | undefined): Json =>
    dig(service, 'metadata', 'resourceVersion') ? (value ?? null) : null
  const balancers = objectsAt(service, 'status', 'loadBalancer', 'ingress')
  const addresses: Address[] = [
    { scope: 'internal', address: known(dig(service, 'spec', 'clusterIP')), port },
    ...(nodePort ? nodes : []).map((address): Address => ({ scope: 'cloud', address, port: known(nodePort) })),
    ...balancers.map(({ ip, hostname }): Address => ({ scope: 'public', address: ip ?? hostname, port })),
  ]
  return addresses.map(each => ({ ...each, serviceName: nameOf(service) }))
}

async function nodeAddresses(cluster: Cluster): Promise<string[]> {
  const nodes = await listIfAllowed(cluster, 'Node', {})
  return nodes.flatMap(node => {
    const addresses = objectsAt(node, 'status', 'addresses')
    return textAt(addresses.find(({ type }) => type === 'InternalIP') ?? addresses[0], 'address') ?? []
  })
}

async function hostAddresses(cluster: Cluster, { name, namespace }: PodRequest): Promise<string[]> {
  const pods = await listIfAllowed(cluster, 'Pod', { namespace, labelSelector: `id=${name}` })
  return [...new Set(pods.flatMap(pod => textAt(pod, 'status', 'hostIP') ?? []))]
}

/** A user with rights in one namespace still gets the other endpoints. */
async function listIfAllowed(cluster: Cluster, kind: string, selection: Selection): Promise<JsonObject[]> {
  const objects = await cluster.store.list(await cluster.require('v1', kind), selection).catch(unlessForbidden)
  if (!objects) cluster.warn(`You may not list ${kind}s, so 'endpoints' lacks the nodes' addresses.`)
  return objects ?? []
}
