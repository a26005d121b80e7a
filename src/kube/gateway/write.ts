import omit from 'lodash/omit.js'
import { withValue } from '../../values/json-edit.js'
import { listAt, objectAt, parseJson, type Json, type JsonObject } from '../../values/json.js'
import { readManifests } from '../../yaml/manifest.js'
import type { PatchType, Write } from '../client/store.js'
import type { Cluster } from '../cluster.js'
import { sameObject } from '../object/compare.js'
import { ignoreStatus, unlessForbidden } from '../object/errors.js'
import { nameOf, targetOf, type Target } from '../object/resource.js'
import { PROTOBUF, fromProtobuf } from './from-protobuf.js'
import { selectionOf } from './read.js'
import { alreadyExists, notFound, notInCheckMode, statusError, type Answer, type Request } from './request.js'
import { scaleOf, throughScale } from './scale.js'

/** The subresources that are known to take a dry run. Others, such as a build's webhook, may ignore the flag. */
const TAKES_DRY_RUN = /^(|status|scale|eviction|binding|token|approval|finalize|resize|ephemeralcontainers)$/

/** Sends a program's write through our write path. Undefined for one that has to be forwarded as it is. */
export async function write(
  task: Cluster,
  request: Request,
  target: Target,
  onChange?: () => void,
): Promise<Answer | undefined> {
  const { resource, subresource = '' } = target
  if (!TAKES_DRY_RUN.test(subresource)) {
    if (task.dryRun) throw notInCheckMode(task, request)
    return undefined
  }
  const sent = writeOf(request, await bodyOf(task, request, target))
  const isDryRun = request.search.has('dryRun') || (sent.verb === 'delete' && listAt(sent.body, 'dryRun').length > 0)
  const cluster = isDryRun ? task.asDryRun() : task
  // A review is a question, though it is sent as a write.
  const isKept = !isDryRun && resource.verbs.includes('get')
  const writeTo = (one: Target): Promise<Answer> => writeOne(cluster, one, sent, isKept ? onChange : undefined)

  if (sent.verb === 'delete' && !target.name) {
    const items = await cluster.store.list(resource, selectionOf(request))
    for (const item of items) await writeTo(targetOf(resource, item)).catch(ignoreStatus(404))
    return { json: { apiVersion: resource.apiVersion, kind: `${resource.kind}List`, metadata: {}, items } }
  }
  if (sent.verb === 'delete') return writeTo({ ...target, subresource: undefined })
  if (sent.verb !== 'create' || subresource) return writeTo(target)
  return writeTo({ ...target, name: nameOf(sent.body) })
}

async function writeOne(cluster: Cluster, target: Target, sent: Write, onChange?: () => void): Promise<Answer> {
  const whole = { ...target, subresource: undefined }
  // One may have the right to write an object, and not to read it.
  const read = await cluster.store.get(whole).then(live => ({ live }), unlessForbidden)
  const before = read?.live
  const creates = sent.verb === 'create' && !target.subresource
  // The forecast store expects its caller to have checked whether the object exists.
  if (cluster.dryRun && read) {
    if (creates && before) throw alreadyExists(target)
    const mayCreate = creates || (sent.verb === 'patch' && sent.type === 'apply' && !target.subresource)
    if (!before && !mayCreate) throw notFound(target)
    if (before && target.subresource === 'scale') {
      const scaled = await cluster.write(whole, throughScale(before, sent), read)
      if (!(await sameObject(before, scaled, []))) onChange?.()
      return { json: scaleOf(scaled) }
    }
  }

  const answer = await cluster.write(target, sent, read ?? { live: undefined })
  const after = sent.verb === 'delete' ? undefined : answer
  const changed = !before || !after || !(await sameObject(before, after, []))
  if (changed) onChange?.()
  if (!target.subresource)
    cluster.expectReactions({ target: after ? targetOf(target.resource, after) : target, changed, before, after })
  const isCreated = sent.verb === 'create' || (sent.verb === 'delete' ? sent.evict : read && !before)
  return { json: { apiVersion: 'v1', ...answer }, status: isCreated ? 201 : 200 }
}

async function bodyOf(cluster: Cluster, request: Request, target: Target): Promise<Json> {
  const { body, headers } = request
  const [type, text] = [headers['content-type'] ?? '', body.toString()]
  if (body.length === 0) return {}
  if (type.startsWith(PROTOBUF)) return fromProtobuf(cluster, request, target)
  if (type.includes('cbor')) throw unsupported(type)
  return type.includes('yaml') ? (readManifests(text, 'The request')[0] ?? {}) : parseJson(text)
}

function writeOf({ method, search, headers, subresource }: Request, json: Json): Write {
  // As the server does, name the manager after the program.
  const fieldManager = headers['user-agent']?.split('/')[0] || 'unknown'
  const query = omit({ fieldManager, ...Object.fromEntries(search) }, 'dryRun') as Record<string, string>
  const body = objectAt(json)
  if (method === 'DELETE') return { verb: 'delete', body: { ...deleteOptionsIn(search), ...body } }
  if (method === 'POST' && subresource === 'eviction')
    return { verb: 'delete', evict: true, body: objectAt(body, 'deleteOptions') }
  if (method === 'POST' || method === 'PUT') return { verb: method === 'POST' ? 'create' : 'replace', body, query }
  if (method !== 'PATCH') throw statusError(405, 'MethodNotAllowed', `${method} is not supported.`)
  const type = /^application\/(strategic-merge|merge|json|apply)-patch\+/.exec(headers['content-type'] ?? '')?.[1]
  if (!type) throw unsupported(headers['content-type'])
  return { verb: 'patch', type: type as PatchType, body: json, query }
}

function deleteOptionsIn(search: URLSearchParams): JsonObject {
  const [policy, grace, orphan] = ['propagationPolicy', 'gracePeriodSeconds', 'orphanDependents'].map(key =>
    search.get(key),
  )
  const options = withValue({}, ['propagationPolicy'], policy ?? (/^true$/i.test(orphan ?? '') ? 'Orphan' : undefined))
  return withValue(options, ['gracePeriodSeconds'], grace ? Number(grace) : undefined)
}

const unsupported = (type = 'none'): Error =>
  statusError(415, 'UnsupportedMediaType', `The content type ${type} is not supported. Send JSON, YAML or protobuf.`)
