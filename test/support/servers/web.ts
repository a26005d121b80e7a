import { once } from 'node:events'
import http from 'node:http'
import https from 'node:https'
import net from 'node:net'
import { text } from 'node:stream/consumers'
import t from 'tap'

/** An environment in which no proxy or login of the person who runs the tests applies. */
export const direct = { no_proxy: '*', NETRC: '/nonexistent' }

/** Listens on loopback until the file's tests end, and gives the port. */
export async function listen(server) {
  const sockets = new Set<net.Socket>()
  server.on('connection', socket => sockets.add(socket.on('error', () => {}).unref()))
  await once(server.listen(0, '127.0.0.1').unref(), 'listening')
  t.teardown(() => {
    server.close()
    for (const socket of sockets) socket.destroy()
  })
  return server.address().port
}

/** A port that was ours a moment ago. */
export async function closedPort() {
  const server = net.createServer()
  const port = await listen(server)
  await once(server.close(), 'close')
  return port
}

interface Seen {
  method: string
  url: string
  headers: Record<string, string>
  body: string
}

/** A web server. A route gives [status, headers, body], or nothing if it answers for itself. */
export async function serve(routes, tls?) {
  const requests: Seen[] = []
  const handle = async (request, response) => {
    const seen = { method: request.method, url: request.url, headers: request.headers, body: await text(request) }
    requests.push(seen)
    const route = routes[new URL(request.url, 'http://x').pathname] ?? [404, {}, 'nothing here']
    const answer = typeof route === 'function' ? route(seen, response) : route
    if (Array.isArray(answer)) response.writeHead(answer[0], answer[1]).end(answer[2])
  }
  const server = tls ? https.createServer(tls) : http.createServer()
  server.on('request', (request, response) => void handle(request, response))
  return { url: `http${tls ? 's' : ''}://127.0.0.1:${await listen(server)}`, requests, server }
}
