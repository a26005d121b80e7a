import type { IncomingMessage } from 'node:http'
import type { Cluster } from '../cluster.js'
import { wouldBeDiscovery } from './discovery.js'
import { forward } from './forward.js'
import { wouldBeOpenApi } from './openapi.js'
import { read } from './read.js'
import { isConnection, isRead, isWatch, notInCheckMode, notServed, statusError, targetFor } from './request.js'
import type { Answer, Request } from './request.js'
import { write } from './write.js'

export interface GatewayOptions {
  /** The program always runs discovery, so the caller decides whether would-be kinds affect the grade. */
  gradesApisItself?: boolean
  /** Once there are would-be objects, a watch ends after it has shown what is there. */
  endsWaits?: boolean
  onAnswer?: (status: number) => void
  /** A write of the program's has altered the cluster, or the forecast. */
  onChange?: () => void
}

/** Whatever the forecast does not affect is forwarded to the server. */
export async function answer(cluster: Cluster, request: Request, options: GatewayOptions): Promise<Answer> {
  return (await ownAnswer(cluster, request, options)) ?? { passed: await forward(cluster, request) }
}

async function ownAnswer(cluster: Cluster, request: Request, options: GatewayOptions): Promise<Answer | undefined> {
  if (isRead(request) && !cluster.dryRun) return cluster.interceptor ? readOne(cluster, request) : undefined
  if (!request.plural && isRead(request)) {
    if (!cluster.overlay?.all().length && !cluster.wouldBeKinds.length) return undefined
    const discovered = await wouldBeDiscovery(cluster, request)
    if (discovered && !options.gradesApisItself) cluster.estimate()
    return discovered ?? wouldBeOpenApi(cluster, request)
  }
  if (!request.plural || isConnection(request)) {
    if (cluster.dryRun && !(isRead(request) && request.subresource === 'proxy')) throw notInCheckMode(cluster, request)
    return undefined
  }
  const target = await targetFor(cluster, request)
  if (target)
    return isRead(request)
      ? read(cluster, request, target, options.endsWaits)
      : write(cluster, request, target, options.onChange)
  if (cluster.overlay?.all().length) cluster.estimate()
  throw notServed()
}

/** An interceptor sees an object that is read by its name. Lists and streams are not worth parsing for it. */
async function readOne(cluster: Cluster, request: Request): Promise<Answer | undefined> {
  const { name, subresource, headers } = request
  if (!name || subresource || isWatch(request) || headers.accept?.includes(';as=')) return undefined
  const target = await targetFor(cluster, request)
  return target?.resource.verbs.includes('get') ? read(cluster, request, target) : undefined
}

/** In check mode only a watch and a log may go over a WebSocket: any other stream could write. */
export async function upgrade(cluster: Cluster, request: Request): Promise<IncomingMessage> {
  const { method, path } = request
  const onlyReads = request.subresource ? isRead(request) && request.subresource === 'log' : isWatch(request)
  if (cluster.dryRun && !onlyReads) throw notInCheckMode(cluster, request)
  if (!onlyReads && !isRead(request) && !isConnection(request))
    throw statusError(400, 'BadRequest', `${method} ${path} cannot be upgraded. Send it as a plain request.`)
  // Such a stream shows the live cluster alone.
  cluster.cannotForecast()
  return forward(cluster, request)
}
