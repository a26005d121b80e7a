import fs from 'node:fs'
import http from 'node:http'
import https from 'node:https'
import path from 'node:path'
import tls from 'node:tls'
import { urlToHttpOptions } from 'node:url'
import memoize from 'lodash/memoize.js'
import { InputError, messageOf } from '../../values/input-error.js'
import { readFile } from '../files/text-file.js'
import { basicAuthorization, credentialsIn } from './authentication.js'
import { listsHost } from './no-proxy.js'

export interface ConnectionOptions {
  /** Where the proxy variables, SSL_CERT_FILE and NETRC are read. */
  env?: NodeJS.ProcessEnv
  signal?: AbortSignal
  /** Seconds that the server may stay silent. */
  timeout?: number
  useProxy?: boolean
  unixSocket?: string
  validateCerts?: boolean
  /** A file or a folder of the only authorities to trust. */
  caPath?: string
  clientCert?: string
  clientKey?: string
  ciphers?: string[]
}

export interface Exchange {
  url: URL
  method: string
  headers: Record<string, string>
  body?: Buffer | { file: string }
}

const DEFAULT_TIMEOUT = 10

/** Node trusts its own list alone, but a company's authority is installed in the system's. */
const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
]

/** Sends one request, and gives the answer as soon as its headers have come. */
export async function send(exchange: Exchange, options: ConnectionOptions): Promise<http.IncomingMessage> {
  const { method, body } = exchange
  const seconds = options.timeout ?? DEFAULT_TIMEOUT
  const settings = await route(exchange, options)
  return new Promise((resolve, reject) => {
    const client = settings.protocol === 'https:' ? https : http
    const request = client.request({ ...settings, method, signal: options.signal, timeout: seconds * 1000 })
    let response: http.IncomingMessage | undefined
    request.on('timeout', () => (response ?? request).destroy(new Error(`timed out after ${seconds} s of silence`)))
    request.on('error', reject)
    request.on('response', answer => resolve((response = answer)))
    if (!body || Buffer.isBuffer(body)) return void request.end(body)
    request.setHeader('Content-Length', fs.statSync(body.file).size)
    fs.createReadStream(body.file)
      .on('error', error => request.destroy(error))
      .pipe(request)
  })
}

async function route({ url, headers }: Exchange, options: ConnectionOptions): Promise<https.RequestOptions> {
  const isSecure = url.protocol === 'https:'
  const direct = { ...urlToHttpOptions(url), headers, agent: false, ...(isSecure && tlsSettings(options)) }
  if (options.unixSocket) return { ...direct, socketPath: options.unixSocket }
  const proxy = options.useProxy === false ? undefined : proxyFor(url, options.env ?? process.env)
  if (!proxy) return direct
  if (isSecure) {
    // Through the agent, Node would check the certificate of a bare IP address against 'localhost'.
    const checkServerIdentity: typeof tls.checkServerIdentity = (_, certificate) =>
      tls.checkServerIdentity(direct.hostname ?? '', certificate)
    return { ...direct, checkServerIdentity, agent: await tunnelThrough(proxy, options) }
  }
  const credentials = credentialsIn(proxy)
  const login = credentials && { 'Proxy-Authorization': basicAuthorization(credentials) }
  const target = `${url.origin}${url.pathname}${url.search}`
  return {
    ...urlToHttpOptions(proxy),
    auth: undefined,
    path: target,
    headers: { Host: url.host, ...login, ...headers },
    agent: false,
  }
}

/** A request's own timeout and signal start to count only once the tunnel is open, so the agent gets its own. */
async function tunnelThrough(
  proxy: URL,
  { signal, timeout = DEFAULT_TIMEOUT }: ConnectionOptions,
): Promise<http.Agent> {
  const { HttpsProxyAgent } = await import('https-proxy-agent')
  const deadline = new AbortController()
  const agent = new HttpsProxyAgent(proxy, {
    signal: signal ? AbortSignal.any([deadline.signal, signal]) : deadline.signal,
  })
  const connect = agent.connect.bind(agent)
  agent.connect = (...args) => {
    const timer = setTimeout(() => deadline.abort(new Error('the proxy timed out')), timeout * 1000)
    return connect(...args).finally(() => clearTimeout(timer))
  }
  return agent
}

export function proxyFor(url: URL, env: NodeJS.ProcessEnv): URL | undefined {
  const setting = (name: string): string => env[name] ?? env[name.toUpperCase()] ?? ''
  const variable = `${url.protocol.slice(0, -1)}_proxy`
  const proxy = setting(variable)
  if (!proxy || listsHost(url, setting('no_proxy'))) return undefined
  const parsed = URL.parse(proxy.includes('://') ? proxy : `http://${proxy}`)
  if (!parsed || !/^https?:$/.test(parsed.protocol)) throw new InputError(`${variable} must be an http or https URL.`)
  return parsed
}

function tlsSettings({
  validateCerts = true,
  caPath,
  clientCert,
  clientKey,
  ciphers,
  env = process.env,
}: ConnectionOptions): tls.ConnectionOptions {
  const trusted = caPath ? filesAt(caPath) : systemAuthorities(env)
  const settings = {
    ca: validateCerts && trusted ? trusted.map(file => readFile(file).toString()) : undefined,
    cert: clientCert && readFile(clientCert).toString(),
    key: clientCert && readFile(clientKey || clientCert).toString(),
    ciphers: ciphers?.join(':'),
  }
  try {
    return { rejectUnauthorized: validateCerts, secureContext: secureContextFor(settings) }
  } catch (error) {
    throw new InputError(`Cannot use the client certificate, its key or the ciphers: ${messageOf(error)}.`)
  }
}

/** Reading a system's authorities takes longer than most requests. */
const secureContextFor = memoize(tls.createSecureContext, settings => JSON.stringify(settings))

function systemAuthorities(env: NodeJS.ProcessEnv): string[] | undefined {
  const exists = (file: string | undefined): file is string => file !== undefined && fs.existsSync(file)
  const bundle = [env.SSL_CERT_FILE, ...SYSTEM_BUNDLES].find(exists)
  return bundle ? [bundle, env.NODE_EXTRA_CA_CERTS].filter(exists) : undefined
}

function filesAt(name: string): string[] {
  const statOf = (file: string): fs.Stats | undefined => fs.statSync(file, { throwIfNoEntry: false })
  if (!statOf(name)?.isDirectory()) return [name]
  return fs
    .readdirSync(name)
    .map(entry => path.join(name, entry))
    .filter(file => statOf(file)?.isFile())
}
