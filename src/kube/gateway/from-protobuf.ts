import { text } from 'node:stream/consumers'
import { withValue, without, type Path } from '../../values/json-edit.js'
import { objectAt, objectsAt, parseJson, type JsonObject } from '../../values/json.js'
import { honoursDryRun } from '../client/store.js'
import type { Cluster } from '../cluster.js'
import { JOB_FIELDS } from '../object/allocated-fields.js'
import { ApiError, hasStatus } from '../object/errors.js'
import { collectionPath, isKind, type Target } from '../object/resource.js'
import { Message, encodeField } from './protobuf.js'
import { statusError, type Request } from './request.js'

export const PROTOBUF = 'application/vnd.kubernetes.protobuf'
const MAGIC = 'k8s\0'
/** Field numbers, which Kubernetes never changes: of the envelope, of every object, and of its metadata. */
const [TYPE, RAW] = [1, 2]
const [METADATA, SPEC] = [1, 2]
const [NAME, GENERATE_NAME, NAMESPACE, UID, VERSION] = [1, 2, 3, 5, 6]

/**
 * A protobuf body as JSON, which is all that our write path reads. The server publishes no field numbers, so it does
 * the decoding itself, in a dry run. Options, which it never sends back, are decoded here.
 */
export async function fromProtobuf(cluster: Cluster, request: Request, target: Target): Promise<JsonObject> {
  const envelope = new Message(request.body.subarray(MAGIC.length))
  const sent = envelope.message(RAW)
  if (request.method === 'DELETE') return deleteOptionsOf(sent)
  if (target.subresource === 'eviction') return { deleteOptions: deleteOptionsOf(sent.message(2)) }

  const own = sent.message(METADATA)
  const [name, generateName, uid, resourceVersion] = [NAME, GENERATE_NAME, UID, VERSION].map(field => own.text(field))
  const identity = { name, generateName, namespace: target.namespace, uid, resourceVersion }
  if (target.subresource === 'scale') {
    const spec = { replicas: sent.message(SPEC).number(1) ?? 0 }
    return { apiVersion: 'autoscaling/v1', kind: 'Scale', metadata: identity, spec }
  }
  if (!honoursDryRun(target.resource))
    throw statusError(415, 'UnsupportedMediaType', `A ${target.resource.kind} cannot be sent as protobuf. Send JSON.`)

  const inStandIn = async (error: unknown): Promise<JsonObject> => {
    const { overlay } = cluster
    const isInNewNamespace = overlay?.isNewNamespace(target.namespace)
    if (!hasStatus(error, 403, 404, 409, 422) || !(isInNewNamespace || overlay?.find({ ...target, name: name ?? '' })))
      throw error
    // The server cannot update a would-be object, but it can decode it as a new one with a generated name.
    if (target.subresource) cluster.cannotForecast()
    const namespace = isInNewNamespace ? 'default' : (target.namespace ?? '')
    const cleared = [NAME, UID, VERSION].map(field => encodeField(field))
    const standIn = [
      ...cleared,
      encodeField(GENERATE_NAME, name ?? generateName ?? ''),
      encodeField(NAMESPACE, namespace),
    ]
    const raw = encodeField(RAW, sent.bytes, encodeField(METADATA, ...standIn))
    const body = Buffer.concat([Buffer.from(MAGIC), encodeField(TYPE, envelope.message(TYPE).bytes), raw])
    return dryRun(cluster, { method: 'POST', path: collectionPath(target.resource, namespace) }, body)
  }
  const decoded = await dryRun(cluster, request, request.body)
    .catch(inStandIn)
    .catch((error: unknown) => {
      // A would-be change might lift this refusal, but without a decoded object that cannot be checked.
      if (cluster.overlay?.all().length) cluster.cannotForecast()
      throw error
    })
  const metadata = { ...objectAt(decoded, 'metadata'), ...identity }
  const stamps = ['creationTimestamp', 'generation', 'managedFields'].map(key => ['metadata', key])
  const unset = Object.entries(identity).flatMap(([key, value]) => (value ? [] : [['metadata', key]]))
  const allocated = request.method === 'POST' ? allocatedIn(decoded, sent.message(SPEC), target) : []
  return without(withValue(decoded, ['metadata'], metadata), [...stamps, ...unset, ...allocated])
}

async function dryRun(
  cluster: Cluster,
  { method, path }: Pick<Request, 'method' | 'path'>,
  body: Buffer,
): Promise<JsonObject> {
  const headers = { accept: 'application/json', 'content-type': PROTOBUF }
  const response = await cluster.api.forward({
    method,
    path,
    search: new URLSearchParams({ dryRun: 'All' }),
    headers,
    body,
  })
  const answer = objectAt(parseJson(await text(response)))
  const { statusCode = 0 } = response
  if (statusCode >= 300) throw new ApiError(statusCode, answer, undefined, method)
  return answer
}

/** What the dry run allocated, and would refuse to be sent. */
function allocatedIn(object: JsonObject, spec: Message, { resource }: Target): Path[] {
  if (isKind(resource, 'batch', 'Job') && !objectAt(object, 'spec').manualSelector) return JOB_FIELDS
  if (!isKind(resource, '', 'Service')) return []
  const [PORTS, CLUSTER_IP, HEALTH_PORT, CLUSTER_IPS, NODE_PORT] = [1, 3, 12, 18, 5]
  const hasNodePort = spec.buffers(PORTS).map(port => new Message(port).number(NODE_PORT))
  const keys = [
    ...(spec.text(CLUSTER_IP) || spec.text(CLUSTER_IPS) ? [] : ['clusterIP', 'clusterIPs']),
    ...(spec.number(HEALTH_PORT) ? [] : ['healthCheckNodePort']),
  ]
  return [
    ...keys.map(key => ['spec', key]),
    ...objectsAt(object, 'spec', 'ports').flatMap((_, n) => (hasNodePort[n] ? [] : [['spec', 'ports', n, 'nodePort']])),
  ]
}

function deleteOptionsOf(options: Message): JsonObject {
  const [conditions, orphan] = [options.message(2), options.number(3)]
  return {
    gracePeriodSeconds: options.number(1),
    preconditions: { uid: conditions.text(1), resourceVersion: conditions.text(2) },
    orphanDependents: orphan === undefined ? undefined : orphan === 1,
    propagationPolicy: options.text(4),
    dryRun: options.buffers(5).map(String),
  }
}
