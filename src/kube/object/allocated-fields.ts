import { isDeepStrictEqual } from 'node:util'
import { withValue, without, type Path } from '../../values/json-edit.js'
import { dig, listAt, objectsAt, type Json, type JsonObject } from '../../values/json.js'
import { uidOf, versionOf } from './resource.js'

export const PORTS = ['spec', 'ports']
const JOB_LABELS = ['controller-uid', 'job-name'].flatMap(name => [name, `batch.kubernetes.io/${name}`])

/** What the server adds to a new Job, to tie its pods to it. */
export const JOB_FIELDS: Path[] = [
  ['spec', 'selector'],
  ...JOB_LABELS.map(label => ['metadata', 'labels', label]),
  ...JOB_LABELS.map(label => ['spec', 'template', 'metadata', 'labels', label]),
]

/** `object` without the values that the server allocated in `answer`, its dry-run create of `intent`. */
export function withoutAllocated(object: JsonObject, answer: JsonObject, intent: JsonObject): JsonObject {
  const isAllocated = (path: Path): boolean =>
    dig(intent, ...path) === undefined && isDeepStrictEqual(dig(object, ...path), dig(answer, ...path))
  // An update may have moved a port to another place in the list.
  const has = (service: JsonObject, path: Path): boolean =>
    portsOf(service).some(({ nodePort }) => nodePort === dig(object, ...path))
  const isAllocatedPort = (path: Path): boolean => has(answer, path) && !has(intent, path)
  const isPort = (path: Path): boolean => path.at(-1) === 'nodePort'
  return without(
    object,
    allocatableFields(object).filter(path => (isPort(path) ? isAllocatedPort(path) : isAllocated(path))),
  )
}

const portsOf = (object: JsonObject): JsonObject[] => (object.kind === 'Service' ? objectsAt(object, ...PORTS) : [])

/** `next`, less the node ports that it has from the would-be Service `before`. The server never allocated those. */
export function withoutWouldBePorts(next: JsonObject, before: JsonObject, stored: JsonObject = {}): JsonObject {
  const isWouldBe = ({ name, nodePort }: JsonObject): boolean =>
    portsOf(before).some(port => port.name === name && port.nodePort === nodePort) &&
    !portsOf(stored).some(port => port.nodePort === nodePort)
  return without(
    next,
    portsOf(next).flatMap((port, n) => (isWouldBe(port) ? [[...PORTS, n, 'nodePort']] : [])),
  )
}

/** A dry run's answer to `intent`, but with the node ports that an update of `before` would keep. */
export function withNodePortsKept(answer: JsonObject, before: JsonObject, intent: JsonObject): JsonObject {
  const ports = portsOf(answer).map((port, n) => {
    const kept = portsOf(before).find(({ name }) => name === port.name)?.nodePort
    return port.nodePort && kept && !portsOf(intent)[n]?.nodePort ? { ...port, nodePort: kept } : port
  })
  return ports.length ? withValue(answer, PORTS, ports) : answer
}

/** Where a dry run's answer holds a value that neither the manifest nor the stored object gave it. */
export function allocatedPaths(manifest: JsonObject, before: JsonObject | undefined, after: JsonObject): Path[] {
  // A would-be object has no version, and one that would be recreated has another uid.
  const isStored = versionOf(before) && uidOf(before) === uidOf(after)
  const known = (isStored && before ? [manifest, before] : [manifest]).flatMap(object =>
    allocatableFields(object).flatMap(path => dig(object, ...path) ?? []),
  )
  const isKnown = (value: Json): boolean => known.some(each => isDeepStrictEqual(each, value))
  return allocatableFields(after).filter(path => ![dig(after, ...path) ?? []].flat().every(isKnown))
}

/** What the server allocates afresh at each create. */
function allocatableFields(object: JsonObject): Path[] {
  const paths: Path[] = ['uid', 'resourceVersion', 'creationTimestamp', 'managedFields'].map(key => ['metadata', key])
  if (object.kind === 'Service') {
    paths.push(['spec', 'clusterIP'], ['spec', 'clusterIPs'], ['spec', 'healthCheckNodePort'])
    paths.push(...listAt(object, 'spec', 'ports').map((_, n) => ['spec', 'ports', n, 'nodePort']))
  }
  if (object.kind === 'Job') paths.push(...JOB_FIELDS)
  return paths
}
