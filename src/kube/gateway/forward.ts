import type { IncomingMessage } from 'node:http'
import type { Duplex } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import omit from 'lodash/omit.js'
import type { Cluster } from '../cluster.js'
import type { Request } from './request.js'

/** They are for the gateway alone. */
const OWN_HEADERS = ['host', 'authorization', 'content-length', 'transfer-encoding', 'expect', 'accept-encoding']

/** Sends a request to the server as it came, under the task's login. A client that prefers protobuf also reads JSON. */
export function forward(cluster: Cluster, { method, path, search, headers, body }: Request): Promise<IncomingMessage> {
  const types = headers.accept?.split(',').filter(type => !type.includes('vnd.kubernetes.protobuf'))
  const accept = types?.join(',') || 'application/json, */*'
  const kept = omit(headers, OWN_HEADERS, headers.upgrade ? [] : ['connection'])
  return cluster.api.forward({ method, path, search, headers: { ...kept, accept }, body })
}

/** Hands the answer to an upgrade back, and then joins the two connections until either ends. */
export async function joinUpgrade(client: Duplex, response: IncomingMessage): Promise<void> {
  const { statusCode, statusMessage, headersDistinct, socket } = response
  const isUpgraded = statusCode === 101
  const headers = isUpgraded
    ? headersDistinct
    : { ...omit(headersDistinct, 'transfer-encoding'), connection: ['close'] }
  const lines = Object.entries(headers).flatMap(([name, values = []]) => values.map(value => `${name}: ${value}`))
  client.write([`HTTP/1.1 ${statusCode} ${statusMessage}`, ...lines, '', ''].join('\r\n'))
  try {
    if (isUpgraded) client.pipe(socket)
    await pipeline(isUpgraded ? socket : response, client)
  } finally {
    response.destroy()
  }
}
