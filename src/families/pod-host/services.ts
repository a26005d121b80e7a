import { createHash } from 'node:crypto'
import uniqBy from 'lodash/uniqBy.js'
import { objectAt, objectsAt, textAt, type JsonObject } from '../../values/json.js'
import { portName, type Container, type Scope } from './container.js'
import type { PodRequest } from './deployment.js'

export const CONTAINER_LABEL = 'trueup.io/container'
const SCOPE_LABEL = 'trueup.io/scope'
const TYPES: Partial<Record<Scope, string>> = { internal: 'ClusterIP', cloud: 'NodePort', public: 'LoadBalancer' }

export const containerOfService = (service: JsonObject): string | undefined =>
  textAt(service, 'metadata', 'labels', CONTAINER_LABEL)
export const scopeOfService = (service: JsonObject): Scope =>
  textAt(service, 'metadata', 'labels', SCOPE_LABEL) as Scope

/** A container has one Service for each of these. */
export const servedScopes = ({ ports }: Container): Scope[] =>
  [...new Set(ports.map(({ scope }) => scope))].filter(scope => TYPES[scope])

/** The plain name if it is a valid one, then a unique one: pod `a-b` with container `c` reads like `a` with `b-c`. */
export function serviceNames(pod: string, container: string, scope: Scope): string[] {
  const plain = `${/^\d/.test(pod) ? 'svc-' : ''}${pod}-${container}-${scope}`
  const unique = `${plain.slice(0, 54)}-${createHash('sha256').update(`${pod}/${container}/${scope}`).digest('hex').slice(0, 8)}`
  return plain.length > 63 ? [unique] : [plain, unique]
}

/** The Service as it should be. It keeps its addresses, its node ports and whatever else a task cannot give. */
export function desiredService(
  live: JsonObject | undefined,
  pod: PodRequest,
  { container, scope, name }: { container: Container; scope: Scope; name: string },
): JsonObject {
  const ports = uniqBy(
    container.ports.filter(each => each.scope === scope),
    portName,
  ).map(each => {
    const old = objectsAt(live, 'spec', 'ports').find(({ name }) => name === portName(each))
    const nodePort = scope === 'internal' ? undefined : old?.nodePort
    return { ...old, name: portName(each), protocol: each.protocol, port: each.port, targetPort: each.port, nodePort }
  })
  const own = { id: pod.name, [CONTAINER_LABEL]: container.name, [SCOPE_LABEL]: scope }
  const labels = { ...objectAt(live, 'metadata', 'labels'), ...own }
  return {
    ...live,
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { ...objectAt(live, 'metadata'), name, namespace: pod.namespace, labels },
    spec: { ...objectAt(live, 'spec'), type: TYPES[scope], selector: { id: pod.name }, ports },
  }
}
