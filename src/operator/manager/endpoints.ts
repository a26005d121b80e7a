// The operator's HTTP servers: health probes and metrics.
import { once } from 'node:events'
import fs from 'node:fs'
import http from 'node:http'
import https from 'node:https'
import type { AddressInfo } from 'node:net'
import path from 'node:path'
import type { Api } from '../../kube/client/api.js'
import { loopbackCertificate } from '../../kube/gateway/certificate.js'
import { InputError, messageOf, reasonOf } from '../../values/input-error.js'
import { dig, objectAt, type JsonObject } from '../../values/json.js'

export interface Address {
  /** Undefined for every interface. */
  host: string | undefined
  port: number
}

export interface Answer {
  status: number
  body: string
  type?: string
}

export type Route = (path: string, request: http.IncomingMessage) => Answer | Promise<Answer>

export interface Endpoint {
  port: number
  close(): void
}

const NOT_FOUND = { status: 404, body: 'Not found\n' }

/** `HOST:PORT` as Go writes it. Undefined for `0`, which turns a server off. */
export function parseAddress(text: string, what: string): Address | undefined {
  if (text === '0' || text === '') return undefined
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]*)):(\d{1,5})$/.exec(text) ?? []
  if (!(Number(port) <= 65_535))
    throw new InputError(`${what} is '${text}', which is no address. Write HOST:PORT, :PORT, or 0 for none.`)
  return { host: bracketed ?? (plain || undefined), port: Number(port) }
}

/** A standby is healthy and ready too, or a rolling update would never end. */
export const probes: Route = at => (/^\/(healthz|readyz)(\/|$)/.test(at) ? { status: 200, body: 'ok' } : NOT_FOUND)

/** With `reviewer`, only for a token whose user the cluster allows to get /metrics. */
export const metricsRoute =
  (scrape: () => Promise<Answer>, reviewer: Api | undefined): Route =>
  async (at, { headers }) =>
    at === '/metrics' ? ((reviewer && (await refusalOf(reviewer, headers.authorization))) ?? scrape()) : NOT_FOUND

async function refusalOf(api: Api, authorization = ''): Promise<Answer | undefined> {
  const review = async (group: string, plural: string, spec: JsonObject): Promise<JsonObject> =>
    objectAt(await api.json({ method: 'POST', path: `/apis/${group}.k8s.io/v1/${plural}`, body: { spec } }), 'status')
  const token = /^bearer +(\S+)/i.exec(authorization)?.[1]
  const login = token ? await review('authentication', 'tokenreviews', { token }) : {}
  if (dig(login, 'authenticated') !== true) return { status: 401, body: 'Unauthorized\n' }
  const { username: user, uid, groups, extra } = objectAt(login, 'user')
  const wanted = { user, uid, groups, extra, nonResourceAttributes: { path: '/metrics', verb: 'get' } }
  const { allowed } = await review('authorization', 'subjectaccessreviews', wanted)
  return allowed === true ? undefined : { status: 403, body: 'Forbidden\n' }
}

/** With `certificates` it serves HTTPS: by tls.crt and tls.key in that folder, or else by a self-signed certificate. */
export async function serve(
  { host, port }: Address,
  route: Route,
  { what, certificates, warn }: { what: string; certificates?: string; warn: (message: string) => void },
): Promise<Endpoint> {
  const answer = async (request: http.IncomingMessage): Promise<Answer> => {
    try {
      return await route(request.url?.split('?')[0] ?? '', request)
    } catch (error) {
      warn(`Cannot answer at ${what}: ${messageOf(error)}`)
      return { status: 500, body: "The operator's log has the reason.\n" }
    }
  }
  const listener: http.RequestListener = (request, response) =>
    void answer(request).then(({ status, body, type = 'text/plain; charset=utf-8' }) =>
      response.writeHead(status, { 'content-type': type }).end(body),
    )
  try {
    const server = certificates ? secureServer(certificates, listener, warn) : http.createServer(listener)
    await once(server.listen(port, host), 'listening')
    return { port: (server.address() as AddressInfo).port, close: () => server.close().closeAllConnections() }
  } catch (error) {
    throw new InputError(`Cannot serve at ${what} ${host ?? ''}:${port}: ${reasonOf(error)}. Change it, or give 0.`)
  }
}

function secureServer(folder: string, listener: http.RequestListener, warn: (message: string) => void): https.Server {
  const [cert, key] = [path.join(folder, 'tls.crt'), path.join(folder, 'tls.key')]
  if (!fs.existsSync(cert)) return https.createServer(loopbackCertificate(), listener)
  const read = (): https.ServerOptions => ({ cert: fs.readFileSync(cert), key: fs.readFileSync(key) })
  const server = https.createServer(read(), listener)
  // A mounted Secret is renewed in place.
  fs.watchFile(cert, { persistent: false }, () => {
    try {
      server.setSecureContext(read())
    } catch (error) {
      warn(`Cannot use the new ${cert}: ${reasonOf(error)}.`)
    }
  })
  return server
}
