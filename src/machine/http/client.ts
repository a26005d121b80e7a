import fs from 'node:fs'
import type { IncomingMessage } from 'node:http'
import { pipeline, type Readable } from 'node:stream'
import zlib from 'node:zlib'
import omitBy from 'lodash/omitBy.js'
import { InputError, messageOf, reasonOf } from '../../values/input-error.js'
import { LIMITS } from '../../values/limits.js'
import { answerChallenge, basicAuthorization, credentialsIn, netrcCredentials } from './authentication.js'
import { send, type ConnectionOptions, type Exchange } from './connection.js'
import { withoutLogin, withoutPassword } from './url-login.js'

export interface HttpOptions extends ConnectionOptions {
  method?: string
  headers?: Record<string, string>
  body?: Exchange['body']
  userAgent?: string
  /** Ask caches on the way for a fresh answer. */
  force?: boolean
  username?: string
  password?: string
  /** Send the credentials at once, not when the server asks. */
  forceBasicAuth?: boolean
  useNetrc?: boolean
  /** all (or yes), none (or no), safe (for GET and HEAD), or the default, urllib2 (those, and a POST that becomes a GET). */
  followRedirects?: string
  unredirectedHeaders?: string[]
  decompress?: boolean
  /** Is called with each password that is found in a URL or a netrc file. */
  markSecret?: (text: string) => void
}

export interface HttpResponse {
  /** Where the redirects led, without credentials. */
  url: string
  redirected: boolean
  status: number
  reason: string
  /** By lower-case name. */
  headers: Record<string, string>
  cookies: Map<string, string>
  /** Read it or destroy it. */
  body: Readable
}

/** No answer came, or only a part of one. */
export class RequestFailure extends InputError {}

const REDIRECTS = [301, 302, 303, 307, 308]
const MAX_REDIRECTS = 10
const CREDENTIAL_HEADERS = /^(host|cookie|.*(auth|token|secret|key|password).*)$/i

/** The text at an http, https or file URL. Any status but 2xx is an InputError. */
export async function fetchText(url: string, options: HttpOptions = {}, decode = decodeBody): Promise<string> {
  try {
    const response = await openUrl(url, options)
    const content = await readBody(response)
    if (response.status >= 300) throw new InputError(statusMessage(response))
    return decode(content, response)
  } catch (error) {
    options.signal?.throwIfAborted()
    throw new InputError(`Cannot fetch ${withoutPassword(url)}: ${messageOf(error)}`)
  }
}

/** Sends a request, answers a demand for credentials and follows redirects. The status is the caller's to judge. */
export async function openUrl(address: string, options: HttpOptions = {}): Promise<HttpResponse> {
  const url = URL.parse(address)
  if (url?.protocol === 'file:') return openFile(url)
  if (!url || !isWeb(url)) throw new InputError(`'${withoutPassword(address)}' is not an http, https or file URL.`)
  const { username, password = '', useNetrc = true, env = process.env } = options
  const given = username ? { username, password } : credentialsIn(url)
  const credentials = given ?? (useNetrc ? netrcCredentials(url.hostname, env) : undefined)
  if (credentials) options.markSecret?.(credentials.password)
  url.username = url.password = ''

  let exchange: Exchange = { url, method: options.method ?? 'GET', headers: firstHeaders(options), body: options.body }
  const hasOwnLogin = Object.keys(exchange.headers).some(name => /^authorization$/i.test(name))
  if (credentials && (given ? options.forceBasicAuth : !hasOwnLogin))
    exchange.headers.Authorization = basicAuthorization(credentials)

  const jar = new Map<string, Map<string, string>>()
  const ask = async (extra: Record<string, string> = {}): Promise<IncomingMessage> => {
    const cookies = jar.get(exchange.url.origin) ?? new Map<string, string>()
    jar.set(exchange.url.origin, cookies)
    const headers = { ...(cookies.size && { Cookie: cookieHeader(cookies) }), ...exchange.headers, ...extra }
    const answer = await send({ ...exchange, headers }, options).catch((error: unknown) => {
      options.signal?.throwIfAborted()
      throw error instanceof InputError ? error : new RequestFailure(`Request failed: ${explain(error)}`)
    })
    for (const line of answer.headers['set-cookie'] ?? []) {
      const [, name, value = ''] = /^([^=;]+)=([^;]*)/.exec(line) ?? []
      if (name) cookies.set(name.trim(), value.trim())
    }
    return answer
  }

  for (let hops = 0; ; hops++) {
    let answer = await ask()
    const challenge = answer.statusCode === 401 && answer.headers['www-authenticate']
    const mayLogIn = challenge && given && !options.forceBasicAuth && isSameParty(url, exchange.url)
    const login = mayLogIn && answerChallenge(challenge, given, exchange.method, exchange.url)
    if (login) {
      answer.destroy()
      answer = await ask({ Authorization: login })
    }
    const next = hops < MAX_REDIRECTS && redirect(exchange, answer, options)
    if (!next) {
      const cookies = new Map([...jar.values()].flatMap(each => [...each]))
      return {
        ...describe(answer, exchange, options),
        url: hops ? exchange.url.href : withoutLogin(address),
        redirected: hops > 0,
        cookies,
      }
    }
    answer.destroy()
    exchange = next
  }
}

export async function readBody({ body }: HttpResponse): Promise<Buffer> {
  const chunks: Buffer[] = []
  let size = 0
  try {
    for await (const chunk of body as AsyncIterable<Buffer>) {
      size += chunk.length
      if (size > LIMITS.fileBytes) throw new Error(`it is over ${LIMITS.fileBytes / 2 ** 20} MiB. Use get_url`)
      chunks.push(chunk)
    }
  } catch (error) {
    throw brokenAnswer(error)
  }
  return Buffer.concat(chunks)
}

export function decodeBody(content: Buffer, { headers }: HttpResponse): string {
  try {
    return new TextDecoder(/charset="?([\w-]+)/i.exec(headers['content-type'] ?? '')?.[1]).decode(content)
  } catch {
    return content.toString()
  }
}

export const brokenAnswer = (error: unknown): RequestFailure =>
  new RequestFailure(`Connection failure: cannot read the whole answer: ${messageOf(error)}.`)

export const statusMessage = ({ status, reason, headers }: HttpResponse): string =>
  status < 300 ? `OK (${headers['content-length'] ?? 'unknown'} bytes)` : `HTTP Error ${status}: ${reason}`

export const cookieHeader = (cookies: Map<string, string>): string =>
  Array.from(cookies, pair => pair.join('=')).join('; ')

const isWeb = (url: URL): boolean => /^https?:$/.test(url.protocol)

/** The same origin, or the same host upgraded to https. */
const isSameParty = (from: URL, to: URL): boolean =>
  from.origin === to.origin || (from.host === to.host && !to.port && to.protocol === 'https:')

function firstHeaders({
  userAgent = 'ansible-httpget',
  force,
  body,
  headers = {},
}: HttpOptions): Record<string, string> {
  return {
    'Accept-Encoding': 'identity',
    'User-Agent': userAgent,
    ...(force && { 'Cache-Control': 'no-cache' }),
    ...(body && { 'Content-Type': 'application/x-www-form-urlencoded' }),
    ...(Buffer.isBuffer(body) && { 'Content-Length': String(body.length) }),
    ...headers,
  }
}

function redirect(from: Exchange, answer: IncomingMessage, options: HttpOptions): Exchange | undefined {
  const { statusCode: status = 0, headers } = answer
  const url = headers.location && URL.parse(headers.location, from.url.href)
  if (!REDIRECTS.includes(status) || !url || !isWeb(url)) return undefined
  const { followRedirects: policy = 'urllib2', unredirectedHeaders = [] } = options
  const isSafe = ['GET', 'HEAD'].includes(from.method)
  const keepsBody = status >= 307
  const isAllowed =
    isSafe || /^(all|yes)$/.test(policy) || (policy === 'urllib2' && from.method === 'POST' && !keepsBody)
  if (!isAllowed || /^(none|no)$/.test(policy)) return undefined

  url.username = url.password = ''
  const isDropped = (name: string): boolean =>
    unredirectedHeaders.some(each => each.toLowerCase() === name.toLowerCase()) ||
    (!keepsBody && /^(content-(length|type)|transfer-encoding)$/i.test(name)) ||
    (!isSameParty(from.url, url) && CREDENTIAL_HEADERS.test(name))
  const keepsMethod = keepsBody || isSafe || (status === 301 && from.method !== 'POST')
  return {
    url,
    method: keepsMethod ? from.method : 'GET',
    headers: omitBy(from.headers, (_, name) => isDropped(name)),
    body: keepsBody ? from.body : undefined,
  }
}

function describe(
  answer: IncomingMessage,
  { method }: Exchange,
  { decompress = true }: HttpOptions,
): Omit<HttpResponse, 'url' | 'redirected' | 'cookies'> {
  const { statusCode: status = 0, statusMessage: reason = '' } = answer
  const headers = Object.fromEntries(
    Object.entries(answer.headersDistinct).map(([name, all = []]) => [name, all.join(', ')]),
  )
  const isGzipped =
    decompress &&
    headers['content-encoding']?.toLowerCase() === 'gzip' &&
    method !== 'HEAD' &&
    ![204, 304].includes(status)
  // An error in either stream reaches the reader through the last.
  return { status, reason, headers, body: isGzipped ? pipeline(answer, zlib.createGunzip(), () => {}) : answer }
}

async function openFile(url: URL): Promise<HttpResponse> {
  try {
    const stats = await fs.promises.stat(url)
    if (stats.isDirectory()) throw new Error('it is a folder')
    const headers = { 'content-length': String(stats.size), 'last-modified': stats.mtime.toUTCString() }
    const body: Readable = (await fs.promises.open(url)).createReadStream()
    return { url: url.href, redirected: false, status: 200, reason: 'OK', headers, cookies: new Map(), body }
  } catch (error) {
    throw new RequestFailure(`Request failed: ${reasonOf(error)}`)
  }
}

function explain(error: unknown): string {
  const cause = error instanceof AggregateError ? error.errors[0] : ((error as Error).cause ?? error)
  const reason = reasonOf(cause).trim()
  const advice = /certificate/.test(reason) ? ". Give the server's authority as ca_path" : ''
  return `${reason.charAt(0).toUpperCase()}${reason.slice(1)}${advice}`
}
