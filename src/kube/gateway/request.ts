import type { IncomingHttpHeaders, IncomingMessage } from 'node:http'
import type { JsonObject } from '../../values/json.js'
import { subjectOf, type Subject } from '../client/request-subject.js'
import type { Cluster } from '../cluster.js'
import { ApiError } from '../object/errors.js'
import type { Resource, Target } from '../object/resource.js'

/** What a program asks of the gateway. */
export interface Request extends Subject {
  method: string
  path: string
  search: URLSearchParams
  headers: IncomingHttpHeaders
  body: Buffer
  /** Missing for a path that is no part of an API version, such as /apis or /version. */
  apiVersion?: string
}

/** A document of our own, the lines of a watch, or the server's answer as it comes. */
export type Answer =
  | { json: JsonObject; status?: number; contentType?: string }
  | { events: AsyncIterable<JsonObject> }
  | { passed: IncomingMessage }

/** The path of a gateway's address. It only tells clusters apart for clients, which key their caches by address. */
const CLUSTER_PATH = /^\/clusters\/\w+/

export function requestOf({ method = 'GET', url = '/', headers }: IncomingMessage, body: Buffer): Request {
  const { pathname: path, searchParams: search } = new URL(`https://gateway${url.replace(CLUSTER_PATH, '')}`)
  const apiVersion = /^\/(?:api\/|apis\/(?=[^/]+\/[^/]))((?<=\/api\/)[^/]+|[^/]+\/[^/]+)/.exec(path)?.[1]
  return { ...(apiVersion ? subjectOf(path) : {}), method, path, search, headers, body, apiVersion }
}

export const isRead = ({ method }: Request): boolean => method === 'GET' || method === 'HEAD'

export const isWatch = (request: Request): boolean =>
  isRead(request) && /^(true|1)$/i.test(request.search.get('watch') ?? '')

/** It reaches a container or a node, where no dry run holds. */
export const isConnection = ({ subresource = '' }: Request): boolean =>
  /^(exec|attach|portforward|proxy)$/.test(subresource)

/** What the request is about; undefined if its kind is not served, and would not be. */
export async function targetFor(cluster: Cluster, request: Request): Promise<Target | undefined> {
  const { apiVersion, plural, namespace, name = '', subresource } = request
  const isNamed = (resource?: Resource): boolean => resource?.apiVersion === apiVersion && resource?.plural === plural
  if (!apiVersion || !plural) return undefined
  const resource = cluster.wouldBeKinds.find(isNamed) ?? (await cluster.find(apiVersion, plural))
  // `find` goes by any of a kind's names, and may give another with this one.
  const exact = isNamed(resource) ? resource : (await cluster.servedKinds()).find(isNamed)
  return exact && { resource: exact, namespace, name, subresource }
}

export const statusError = (status: number, reason: string, message: string, details?: JsonObject): ApiError =>
  new ApiError(status, { reason, message, details })

export const notServed = (): ApiError =>
  statusError(404, 'NotFound', 'the server could not find the requested resource')
export const notFound = (target: Target): ApiError => errorAbout(target, 404, 'NotFound', 'not found')
export const alreadyExists = (target: Target): ApiError => errorAbout(target, 409, 'AlreadyExists', 'already exists')

/** In the API server's words, which scripts look for. */
function errorAbout({ resource, name }: Target, status: number, reason: string, why: string): ApiError {
  const { plural, group } = resource
  const kind = group ? `${plural}.${group}` : plural
  return statusError(status, reason, `${kind} "${name}" ${why}`, { name, group, kind: plural })
}

/** For what has no dry run. The program's outcome then says nothing of the real run's. */
export function notInCheckMode(cluster: Cluster, { method, path }: Request): ApiError {
  cluster.cannotForecast()
  const message = `${method} ${path} is refused in check mode: it has no dry run, and could write.`
  return statusError(403, 'Forbidden', message)
}
