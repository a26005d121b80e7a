import { randomBytes, timingSafeEqual } from 'node:crypto'
import { once } from 'node:events'
import type { IncomingMessage, ServerResponse } from 'node:http'
import https from 'node:https'
import type { AddressInfo } from 'node:net'
import path from 'node:path'
import type { Duplex } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import { pipeline } from 'node:stream/promises'
import omit from 'lodash/omit.js'
import lazily from 'lodash/once.js'
import pickBy from 'lodash/pickBy.js'
import { InputError, messageOf } from '../../values/input-error.js'
import { stringifyJson, type JsonObject } from '../../values/json.js'
import type { Cluster } from '../cluster.js'
import { ApiError, ConnectionError } from '../object/errors.js'
import { loopbackCertificate } from './certificate.js'
import { joinUpgrade } from './forward.js'
import { statusError, requestOf, type Answer } from './request.js'
import { answer, upgrade, type GatewayOptions } from './route.js'

const certificate = lazily(loopbackCertificate)

/**
 * Calls `use` with the variables, $KUBECONFIG among them, that lead a program to this cluster as the task sees it.
 * The gateway lasts until it returns.
 */
export async function withGateway<Result>(
  cluster: Cluster,
  use: (variables: Record<string, string>) => Promise<Result>,
  options: GatewayOptions = {},
): Promise<Result> {
  const token = randomBytes(32).toString('hex')
  const sockets = new Set<Duplex>()

  /** The cluster for one request, which ends when its client leaves. */
  const admit = ({ headers, headersDistinct }: IncomingMessage, client: Duplex | ServerResponse): Cluster => {
    const [given, wanted] = [Buffer.from(headers.authorization ?? ''), Buffer.from(`Bearer ${token}`)]
    if (given.length !== wanted.length || !timingSafeEqual(given, wanted))
      throw statusError(401, 'Unauthorized', 'Unauthorized')
    const left = new AbortController()
    client.once('close', () => left.abort())
    const impersonation = pickBy(headersDistinct, (_, name) => name.startsWith('impersonate-'))
    return cluster.with({ signal: AbortSignal.any([cluster.signal, left.signal]) }, impersonation)
  }
  const serve = async (incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> => {
    try {
      // The server's warnings are the program's to print.
      const own = admit(incoming, outgoing).withWarnings(message => {
        if (!outgoing.headersSent) outgoing.appendHeader('warning', warningHeader(message))
      })
      await send(outgoing, await answer(own, requestOf(incoming, await buffer(incoming)), options))
    } catch (error) {
      if (outgoing.headersSent) outgoing.destroy()
      else await send(outgoing, failureOf(error))
    }
    if (outgoing.statusCode === 404) options.onNotFound?.()
  }
  const serveUpgrade = async (incoming: IncomingMessage, client: Duplex): Promise<void> => {
    let response: IncomingMessage
    try {
      response = await upgrade(admit(incoming, client), requestOf(incoming, Buffer.alloc(0)))
    } catch (error) {
      const { status, json } = failureOf(error)
      const head = `HTTP/1.1 ${status} Refused\r\ncontent-type: application/json\r\nconnection: close`
      return void client.end(`${head}\r\n\r\n${stringifyJson(json)}`)
    }
    await joinUpgrade(client, response).catch(() => client.destroy())
  }

  // client-go sends credentials only over TLS, and cannot dial a Unix socket.
  const server = https.createServer({ ...certificate(), keepAliveTimeout: 0 }, (...both) => void serve(...both))
  server.on('connection', (socket: Duplex) => sockets.add(socket.once('close', () => sockets.delete(socket))))
  server.on('upgrade', (incoming: IncomingMessage, client: Duplex, head: Buffer) => {
    client.on('error', () => client.destroy()).unshift(head)
    void serveUpgrade(incoming, client)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  try {
    const address = `https://127.0.0.1:${(server.address() as AddressInfo).port}`
    const login = cluster.login.at(address, certificate().cert, token)
    // What a program would cache is a forecast, under a port that is used once.
    return await login.withKubeconfig(({ KUBECONFIG = '' }) =>
      use({ KUBECONFIG, KUBECACHEDIR: path.join(path.dirname(KUBECONFIG), 'cache') }),
    )
  } finally {
    server.close()
    for (const socket of sockets) socket.destroy()
  }
}

async function send(outgoing: ServerResponse, answered: Answer): Promise<void> {
  if ('passed' in answered) {
    const { statusCode = 502, headers } = answered.passed
    outgoing.writeHead(statusCode, omit(headers, 'connection', 'keep-alive', 'transfer-encoding')).flushHeaders()
    await pipeline(answered.passed, outgoing)
  } else if ('events' in answered) {
    outgoing.writeHead(200, { 'content-type': 'application/json' }).flushHeaders()
    for await (const event of answered.events) outgoing.write(`${stringifyJson(event)}\n`)
    outgoing.end()
  } else {
    const { json, status = 200, contentType = 'application/json' } = answered
    outgoing.writeHead(status, { 'content-type': contentType }).end(stringifyJson(json))
  }
}

function failureOf(error: unknown): { status: number; json: JsonObject } {
  const isBadRequest = error instanceof InputError || error instanceof SyntaxError || error instanceof URIError
  const other = error instanceof ConnectionError ? 502 : isBadRequest ? 400 : 500
  const [status, body] = error instanceof ApiError ? [error.status, error.body] : [other, {}]
  const head = { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Failure' }
  return { status, json: { ...head, ...body, code: status, message: messageOf(error) } }
}

const warningHeader = (message: string): string =>
  `299 - "${message.replace(/["\\]/g, '\\$&').replace(/[^ -~]/g, ' ')}"`
