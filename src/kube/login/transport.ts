import http from 'node:http'
import type https from 'node:https'
import type { Duplex } from 'node:stream'

export interface HttpRequest {
  method: string
  path: string
  headers: http.OutgoingHttpHeaders
  body?: string | Buffer
  signal?: AbortSignal
}

/** Sends requests to an API server. The answer is a stream, so that watches and logs arrive as they are written. */
export interface Transport {
  send(request: HttpRequest): Promise<http.IncomingMessage>
}

export interface HttpTransport extends Transport {
  close(): void
}

/** Keeps connections open to a Unix socket or, given `https`, to a TLS port. `connect` opens them in its own way. */
export function httpTransport(
  server: https.RequestOptions,
  protocol: typeof http | typeof https = http,
  connect?: () => Duplex,
): HttpTransport {
  const agent = new protocol.Agent({ keepAlive: true })
  if (connect) agent.createConnection = connect
  return {
    send: ({ body, headers, ...request }) =>
      new Promise((resolve, reject) => {
        const length = body === undefined ? {} : { 'content-length': Buffer.byteLength(body) }
        const options = { ...server, ...request, agent, headers: { ...server.headers, ...headers, ...length } }
        // A body given as text would have the headers encoded along with it, a second time.
        protocol
          .request(options, resolve)
          .on('upgrade', (response, socket, head) => {
            // The caller goes on with the response's socket.
            socket.unshift(head)
            resolve(response)
          })
          .on('error', reject)
          .end(body && Buffer.from(body))
      }),
    close: () => agent.destroy(),
  }
}
