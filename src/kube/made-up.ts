import { isDeepStrictEqual } from 'node:util'
import { dig, listAt, type JsonObject } from '../values/json.js'
import { without, type Path } from './edit.js'

const JOB_LABELS = ['controller-uid', 'job-name'].flatMap(name => [name, `batch.kubernetes.io/${name}`])

/** `object`, less the values that a dry-run create made up when it answered `intent` with `answer`. */
export function withoutMadeUp(object: JsonObject, answer: JsonObject, intent: JsonObject): JsonObject {
  const isMadeUp = (path: Path): boolean =>
    dig(intent, ...path) === undefined && isDeepStrictEqual(dig(object, ...path), dig(answer, ...path))
  return without(object, allocatedPaths(answer).filter(isMadeUp))
}

/** What the server allocates afresh at each create. */
function allocatedPaths(object: JsonObject): Path[] {
  const paths: Path[] = ['uid', 'resourceVersion', 'creationTimestamp', 'managedFields'].map(key => ['metadata', key])
  if (object.kind === 'Service') {
    paths.push(['spec', 'clusterIP'], ['spec', 'clusterIPs'], ['spec', 'healthCheckNodePort'])
    paths.push(...listAt(object, 'spec', 'ports').map((_, n) => ['spec', 'ports', n, 'nodePort']))
  }
  if (object.kind === 'Job') {
    paths.push(['spec', 'selector'], ...JOB_LABELS.map(label => ['metadata', 'labels', label]))
    paths.push(...JOB_LABELS.map(label => ['spec', 'template', 'metadata', 'labels', label]))
  }
  return paths
}
