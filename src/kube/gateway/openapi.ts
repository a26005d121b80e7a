import { withValue } from '../../values/json-edit.js'
import { objectAt, objectsAt, type JsonObject } from '../../values/json.js'
import type { Cluster } from '../cluster.js'
import { ignoreStatus } from '../object/errors.js'
import { isCrd, type Resource } from '../object/resource.js'
import { versionOfApi } from './discovery.js'
import type { Answer, Request } from './request.js'

const ROOT = '/openapi/v3'
const GVK = 'x-kubernetes-group-version-kind'

/** The server's OpenAPI 3 documents, with the would-be kinds. Undefined where they alter nothing. */
export async function wouldBeOpenApi(cluster: Cluster, { path }: Request): Promise<Answer | undefined> {
  const pathOf = ({ apiVersion }: Resource): string => `${ROOT}/apis/${apiVersion}`
  const kinds = cluster.wouldBeKinds.filter(each => path === ROOT || path === pathOf(each))
  if (kinds.length === 0) return undefined
  const served = await cluster.api.json({ path }).catch(ignoreStatus(404))
  if (path !== ROOT) {
    const empty = { openapi: '3.0.0', info: { title: 'Kubernetes CRD Swagger', version: 'v0.1.0' } }
    return { json: kinds.reduce((document, kind) => withKind(cluster, document, kind), served ?? empty) }
  }
  const listed = (index: JsonObject, kind: Resource): JsonObject =>
    withValue(index, ['paths', `apis/${kind.apiVersion}`], { serverRelativeURL: pathOf(kind) })
  return served && { json: kinds.reduce(listed, served) }
}

/** Its schema, for `kubectl explain`; and the operation by which clients learn that the server validates fields. */
function withKind({ overlay }: Cluster, document: JsonObject, resource: Resource): JsonObject {
  const { apiVersion, group, kind, plural, namespaced } = resource
  const version = versionOfApi(resource)
  const crd = overlay?.all().find(({ target }) => isCrd(target.resource) && target.name === `${plural}.${group}`)
  const own = objectsAt(crd?.object, 'spec', 'versions').find(each => each.name === version)
  const schema = { type: 'object', ...objectAt(own, 'schema', 'openAPIV3Schema'), [GVK]: [{ group, version, kind }] }
  const parameters = ['dryRun', 'fieldManager', 'fieldValidation'].map(name => ({ name, in: 'query' }))
  const operation = { [GVK]: { group, version, kind }, parameters, responses: {} }
  const address = `/apis/${apiVersion}${namespaced ? '/namespaces/{namespace}' : ''}/${plural}/{name}`
  const name = [...group.split('.').reverse(), version, kind].join('.')
  const withPath = withValue(document, ['paths', address], { get: operation, patch: operation })
  return withValue(withPath, ['components', 'schemas', name], schema)
}
