import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../../values/input-error.js'
import { withValue } from '../../values/json-edit.js'
import { isObject, parseJson, stringifyJson, type Json, type JsonObject } from '../../values/json.js'
import { wasLoggingIn } from '../login/login-plugin.js'
import type { Transport } from '../login/transport.js'
import { ApiError, ConnectionError, hasStatus, isTransient, markIfTimedOut } from '../object/errors.js'
import { asSecret } from '../object/secret.js'
import { retrying } from './retry.js'
import { ANSWER_TIMEOUT_MS, type TimeOuts } from './timeouts.js'

export interface ApiRequest {
  method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE'
  path: string
  query?: Record<string, string | undefined>
  body?: Json
  contentType?: string
  accept?: string
  /** Nothing of the answer reaches a result, so the slow parse that keeps big integers and key order is not needed. */
  isInternal?: boolean
}

/** Another program's request, as it came. */
export interface RawRequest {
  method: string
  path: string
  search: URLSearchParams
  headers: OutgoingHttpHeaders
  body: Buffer
}

export interface ApiOptions {
  /** Check mode. It is enforced here, below every module. */
  dryRun?: boolean
  headers?: OutgoingHttpHeaders
  signal?: AbortSignal
  warn?: (message: string) => void
  gate?: Gate
  timeOuts?: TimeOuts
  onRequest?: () => void
  /** Is given each Secret, or list of them, that is sent or received. */
  onSecret?: (object: JsonObject) => void
}

/** Keeps requests from overtaking what the control plane is doing about earlier writes. */
export interface Gate {
  before(request: ApiRequest, signal: AbortSignal | undefined): Promise<void> | undefined
  /** Whether a read's answer shows that it came too soon. */
  isEarly(answer: JsonObject): boolean
  mayLift(refusal: ApiError): boolean
}

const TOO_EARLY_PAUSE_MS = 25
const SECRETS_PATH = /^\/api\/v1(\/namespaces\/[^/]+)?\/secrets(\/|$)/

/** Requests to one API server, as one user. */
export class Api {
  constructor(
    private readonly transport: Transport,
    readonly options: ApiOptions = {},
  ) {}

  with(options: ApiOptions): Api {
    return new Api(this.transport, { ...this.options, ...options, dryRun: this.options.dryRun || options.dryRun })
  }

  async json(request: ApiRequest): Promise<JsonObject> {
    const { gate, signal } = this.options
    const onSecret = SECRETS_PATH.test(request.path) ? this.options.onSecret : undefined
    if (request.body) onSecret?.(asSecret(request.body))
    for (let pause = TOO_EARLY_PAUSE_MS; ; pause *= 1.5) {
      try {
        const answer = parseAnswer(await this.text(request), request.isInternal)
        if (!answer)
          throw new ConnectionError(`${request.path} gave no JSON. Check that the kubeconfig names an API server.`)
        onSecret?.(answer)
        if (!isRead(request) || !gate?.isEarly(answer)) return answer
      } catch (error) {
        if (!hasStatus(error, 403) || !gate?.mayLift(error)) throw error
      }
      await sleep(pause, undefined, { signal })
    }
  }

  /** Reads are retried on any passing fault. A write is retried here only on a 429, which says that it did not land. */
  text(request: ApiRequest): Promise<string> {
    const worthRetrying = (error: unknown): boolean => isTransient(error) && (isRead(request) || hasStatus(error, 429))
    return retrying(() => this.once(request), worthRetrying, this.options.signal)
  }

  /** The lines of a watch, until the server ends it. */
  async *events(request: ApiRequest): AsyncGenerator<JsonObject> {
    const response = await this.open(request, this.options.signal)
    try {
      for await (const line of createInterface({ input: response })) yield parseAnswer(line) ?? {}
    } catch (error) {
      throw this.options.signal?.aborted ? error : cutOff(error)
    } finally {
      response.destroy()
    }
  }

  /** One request, never retried. */
  async once(request: ApiRequest): Promise<string> {
    const { signal, gate, timeOuts } = this.options
    await gate?.before(request, signal)
    signal?.throwIfAborted()
    const limit = timeOuts?.limitFor(request) ?? ANSWER_TIMEOUT_MS
    const started = performance.now()
    const controller = new AbortController()
    const abort = (): void => controller.abort()
    const timer: NodeJS.Timeout = setTimeout(() => (wasLoggingIn(limit) ? timer.refresh() : abort()), limit)
    signal?.addEventListener('abort', abort)
    try {
      return await readBody(await this.open(request, controller.signal))
    } catch (caught) {
      signal?.throwIfAborted()
      const error = controller.signal.aborted ? noAnswer(limit) : caught
      const elapsed = performance.now() - started
      if (markIfTimedOut(error, wasLoggingIn(elapsed) ? 0 : elapsed)) timeOuts?.note(request, error)
      throw error
    } finally {
      clearTimeout(timer)
      signal?.removeEventListener('abort', abort)
    }
  }

  /** One request whose answer, a refusal too, is the caller's to read. In check mode it must be unable to write. */
  async forward({ method, path, search, headers, body }: RawRequest): Promise<IncomingMessage> {
    const { dryRun, gate, signal } = this.options
    const isDry = /^(POST|PUT)$/.test(method) && search.get('dryRun') === 'All' && !path.endsWith('/eviction')
    if (dryRun && !isDry && !/^(GET|HEAD)$/.test(method)) throw new Error(`Refusing to ${method} in check mode.`)
    this.options.onRequest?.()
    await gate?.before({ method: method as ApiRequest['method'], path, query: Object.fromEntries(search) }, signal)
    return this.transport.send({
      method,
      path: search.size ? `${path}?${search.toString()}` : path,
      headers: { ...headers, ...this.options.headers },
      body: body.length ? body : undefined,
      signal,
    })
  }

  private async open(original: ApiRequest, signal: AbortSignal | undefined): Promise<IncomingMessage> {
    this.options.onRequest?.()
    const request = this.options.dryRun && !isRead(original) ? asDryRun(original) : original
    const { method = 'GET', path, query = {}, body, contentType = 'application/json' } = request
    const search = new URLSearchParams(Object.entries(query).filter((pair): pair is [string, string] => !!pair[1]))
    const response = await this.transport.send({
      method,
      path: search.size ? `${path}?${search.toString()}` : path,
      headers: { ...this.options.headers, accept: request.accept ?? 'application/json', 'content-type': contentType },
      body: body === undefined ? undefined : stringifyJson(body),
      signal,
    })
    for (const [, quoted = ''] of response.headers.warning?.matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g) ?? []) {
      this.options.warn?.(quoted.replace(/\\(.)/g, '$1'))
    }
    if ((response.statusCode ?? 0) >= 300) throw await refusal(response, method)
    return response
  }
}

const isRead = ({ method = 'GET' }: ApiRequest): boolean => method === 'GET'

function asDryRun(request: ApiRequest): ApiRequest {
  // A DELETE with a body ignores the query and really deletes, so the flag goes in both.
  let body = request.method === 'DELETE' ? { ...(request.body as JsonObject), dryRun: ['All'] } : request.body
  // An eviction deletes with the options that it carries.
  if (isObject(body) && body.kind === 'Eviction' && request.path.endsWith('/eviction'))
    body = withValue(body, ['deleteOptions', 'dryRun'], ['All'])
  return { ...request, body, query: { ...request.query, dryRun: 'All' } }
}

async function readBody(response: IncomingMessage): Promise<string> {
  let body = ''
  try {
    for await (const chunk of response.setEncoding('utf8')) body += chunk
  } catch (error) {
    throw cutOff(error)
  }
  return body
}

function noAnswer(limit: number): ConnectionError {
  const reason = limit < ANSWER_TIMEOUT_MS ? ', after another request of this task had timed out' : ''
  const error = new ConnectionError(`The API server gave no answer within ${limit / 1000} s${reason}.`, true)
  return Object.assign(error, { timedOut: true })
}

const cutOff = (error: unknown): ConnectionError =>
  new ConnectionError(`The API server's answer was cut off (${messageOf(error)}).`, true)

function parseAnswer(body: string, isInternal = false): JsonObject | undefined {
  try {
    const answer: unknown = isInternal ? JSON.parse(body) : parseJson(body)
    return isObject(answer) ? answer : undefined
  } catch {
    return undefined
  }
}

async function refusal(response: IncomingMessage, method: string): Promise<ApiError> {
  const status = response.statusCode ?? 0
  const text = await readBody(response)
  const body = parseAnswer(text) ?? { message: `The API server answered ${status}: ${text.trim().slice(0, 200)}` }
  if (status === 401)
    body.message = 'The cluster refused the login (401 Unauthorized). Log in again, or renew the token.'
  return new ApiError(status, body, Number(response.headers['retry-after']) || undefined, method)
}
