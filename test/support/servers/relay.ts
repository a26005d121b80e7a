import { once } from 'node:events'
import fs from 'node:fs'
import http from 'node:http'
import https from 'node:https'
import path from 'node:path'
import { buffer } from 'node:stream/consumers'
import { load } from 'js-yaml'
import { folderWith } from '../command.js'

/** Sends one request straight to a sandbox, as its administrator. */
export function directTo(kubeconfig) {
  const { clusters, users } = load(fs.readFileSync(kubeconfig, 'utf8'))
  const { server, 'certificate-authority-data': ca } = clusters[0].cluster
  return (url, { method = 'GET', headers = {}, body } = {}) =>
    new Promise((resolve, reject) => {
      const all = { ...headers, host: new URL(server).host, authorization: `Bearer ${users[0].user.token}` }
      https
        .request(server + url, { method, headers: all, ca: Buffer.from(ca, 'base64') }, resolve)
        .on('error', reject)
        .end(body)
    })
}

export function kubeconfigFor(server, user = {}) {
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'test', cluster: typeof server === 'string' ? { server } : server }],
    users: [{ name: 'test', user }],
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    'current-context': 'test',
  }
  return path.join(folderWith({ config: JSON.stringify(config) }), 'config')
}

/**
 * Stands in front of the real API server and notes each request. `intercept(request, forward)` may answer in its
 * place with `{status, body, headers}`, cut the connection with 'drop', or give nothing to let the request through.
 */
export async function startRelay(send, { tls } = {}) {
  const relay = { requests: [], intercept: undefined }
  const server = (tls ? https : http).createServer(
    { ...tls },
    (incoming, outgoing) => void handle(incoming, outgoing).catch(() => outgoing.destroy()),
  )

  async function handle(incoming, outgoing) {
    const { method, url, headers } = incoming
    const body = await buffer(incoming)
    const isDry = (method === 'DELETE' ? body.toString() : url).includes('dryRun')
    const request = { method, url, headers, body: body.toString(), stores: method !== 'GET' && !isDry }
    relay.requests.push(request)
    const forward = () => send(url, { method, headers, body })

    const answer = await relay.intercept?.(request, forward)
    if (answer === 'drop') return outgoing.destroy()
    if (answer)
      return outgoing
        .writeHead(answer.status, { 'content-type': 'application/json', ...answer.headers })
        .end(JSON.stringify(answer.body ?? {}))
    const response = await forward()
    // A watch whose client has left meanwhile would keep the test's process alive.
    if (outgoing.destroyed) return response.destroy()
    outgoing.on('close', () => response.destroy())
    outgoing.writeHead(response.statusCode, response.headers).flushHeaders()
    return response.on('error', () => outgoing.destroy()).pipe(outgoing)
  }

  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = server.address()
  relay.url = `${tls ? 'https' : 'http'}://127.0.0.1:${port}`
  relay.kubeconfig = kubeconfigFor(relay.url)
  relay.close = () => server.close().closeAllConnections()
  relay.reopen = () => once(server.listen(port, '127.0.0.1'), 'listening')
  return relay
}

export const refusal = status => ({ status, body: { kind: 'Status', code: status, message: `Injected ${status}.` } })

/** For `intercept`: the server carries the request out, and the client never hears so. */
export async function loseAnswer(_request, forward) {
  await buffer(await forward())
  return 'drop'
}
