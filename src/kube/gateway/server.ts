import { createHash, randomBytes } from 'node:crypto'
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

/** What a token leads to. */
export interface Route extends GatewayOptions {
  /** Asked for each request. What it throws is the answer. */
  cluster(): Cluster
}

const digestOf = (text: string): string => createHash('sha256').update(text).digest('hex')

/** A server on loopback, through which other programs see clusters as a task does. */
export class Gateway {
  /** By a digest of the Authorization header, so that the time of a look-up says nothing of a token. */
  private readonly routes = new Map<string, Route>()
  private readonly sockets = new Set<Duplex>()
  // client-go sends credentials only over TLS, and cannot dial a Unix socket.
  private readonly server = https
    .createServer({ ...certificate(), keepAliveTimeout: 0 }, (...both) => void this.serve(...both))
    .on('connection', (socket: Duplex) => this.sockets.add(socket.once('close', () => this.sockets.delete(socket))))
    .on('upgrade', (incoming: IncomingMessage, client: Duplex, head: Buffer) => {
      client.on('error', () => client.destroy()).unshift(head)
      void this.serveUpgrade(incoming, client)
    })

  readonly certificate = certificate().cert

  static async start(): Promise<Gateway> {
    const gateway = new Gateway()
    await once(gateway.server.listen(0, '127.0.0.1'), 'listening')
    return gateway
  }

  get origin(): string {
    return `https://127.0.0.1:${(this.server.address() as AddressInfo).port}`
  }

  /** An address that differs for each name. */
  addressFor(name: string): string {
    return `${this.origin}/clusters/${digestOf(this.certificate + name).slice(0, 16)}`
  }

  /** Gives the token that leads there. */
  add(route: Route): string {
    const token = randomBytes(32).toString('hex')
    this.routes.set(digestOf(`Bearer ${token}`), route)
    return token
  }

  close(): void {
    this.server.close()
    for (const socket of this.sockets) socket.destroy()
  }

  private routeOf({ headers }: IncomingMessage): Route | undefined {
    return this.routes.get(digestOf(headers.authorization ?? ''))
  }

  private async serve(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const route = this.routeOf(incoming)
    try {
      // The server's warnings are the program's to print.
      const cluster = admit(route, incoming, outgoing).withWarnings(message => {
        if (!outgoing.headersSent) outgoing.appendHeader('warning', warningHeader(message))
      })
      await send(outgoing, await answer(cluster, requestOf(incoming, await buffer(incoming)), route ?? {}))
    } catch (error) {
      if (outgoing.headersSent) outgoing.destroy()
      else await send(outgoing, failureOf(error))
    }
    route?.onAnswer?.(outgoing.statusCode)
  }

  private async serveUpgrade(incoming: IncomingMessage, client: Duplex): Promise<void> {
    let response: IncomingMessage
    try {
      response = await upgrade(admit(this.routeOf(incoming), incoming, client), requestOf(incoming, Buffer.alloc(0)))
    } catch (error) {
      const { status, json } = failureOf(error)
      const head = `HTTP/1.1 ${status} Refused\r\ncontent-type: application/json\r\nconnection: close`
      return void client.end(`${head}\r\n\r\n${stringifyJson(json)}`)
    }
    await joinUpgrade(client, response).catch(() => client.destroy())
  }
}

/**
 * Calls `use` with the variables, $KUBECONFIG among them, that lead a program to this cluster as the task sees it.
 * The gateway lasts until it returns.
 */
export async function withGateway<Result>(
  cluster: Cluster,
  use: (variables: Record<string, string>) => Promise<Result>,
  options: GatewayOptions = {},
): Promise<Result> {
  const gateway = await Gateway.start()
  try {
    const token = gateway.add({ ...options, cluster: () => cluster })
    // What a program would cache is a forecast, under a port that is used once.
    return await cluster.login
      .at(gateway.origin, gateway.certificate, token)
      .withKubeconfig(({ KUBECONFIG = '' }) =>
        use({ KUBECONFIG, KUBECACHEDIR: path.join(path.dirname(KUBECONFIG), 'cache') }),
      )
  } finally {
    gateway.close()
  }
}

/** The cluster for one request, which ends when its client leaves. */
function admit(
  route: Route | undefined,
  { headersDistinct }: IncomingMessage,
  client: Duplex | ServerResponse,
): Cluster {
  if (!route) throw statusError(401, 'Unauthorized', 'Unauthorized')
  const cluster = route.cluster()
  const left = new AbortController()
  client.once('close', () => left.abort())
  const impersonation = pickBy(headersDistinct, (_, name) => name.startsWith('impersonate-'))
  return cluster.with({ signal: AbortSignal.any([cluster.signal, left.signal]) }, impersonation)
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
