import { randomUUID } from 'node:crypto'
import { setTimeout } from 'node:timers/promises'
import { aborted } from 'node:util'
import { InputError } from '../values/input-error.js'
import { isObject, objectsAt, stringifyJson, textAt, type JsonObject } from '../values/json.js'
import type { Credentials, Tokens } from './credentials.js'
import { GoogleError, hasStatus, operationError } from './errors.js'
import { scopePath, type Collection } from './links.js'
import { Transport, type Route } from './transport.js'

/** About 30 seconds in all: a network is not ready for that long while another task changes it. */
const RETRY_PAUSES_MS = [100, 400, 1500, 4000, 8000, 16_000]
const FIRST_POLL_MS = 10
const LONGEST_POLL_MS = 2000

export interface Connection {
  project: string
  credentials: Credentials
  apiRoot: string
  tokenUrl: string | undefined
  userAgent: string
  timeoutSeconds: number
  proxyFor: (url: URL) => URL | undefined
}

export interface Caller {
  signal: AbortSignal
  progress(message: string): void
  warn(message: string): void
  markSecret(text: string): void
}

export interface Request {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE'
  path: string
  query?: Record<string, string | undefined>
  body?: JsonObject
}

/** Compute's REST API for one task: logins, retries, pages and Operations, all under one deadline. */
export class Api {
  private readonly deadline: AbortSignal
  private readonly route: Route
  private readonly transport: Transport
  private readonly ended: Promise<void>

  constructor(
    private readonly connection: Connection,
    private readonly tokens: Tokens,
    private readonly caller: Caller,
  ) {
    const { tokenUrl, proxyFor, timeoutSeconds } = connection
    this.deadline = AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000))
    this.route = { signal: AbortSignal.any([caller.signal, this.deadline]), proxyFor, tokenUrl }
    this.transport = new Transport(this.route)
    this.ended = aborted(this.route.signal, this)
  }

  get(path: string, query?: Request['query']): Promise<JsonObject> {
    return this.withDeadline('an answer', () => this.send({ method: 'GET', path, query }))
  }

  async list(path: string, filter: string | undefined): Promise<JsonObject[]> {
    const items: JsonObject[] = []
    let pageToken: string | undefined
    do {
      const page = await this.get(path, { filter, pageToken })
      items.push(...objectsAt(page, 'items'))
      pageToken = textAt(page, 'nextPageToken')
    } while (pageToken)
    return items
  }

  /** Returns once the write's Operation has succeeded. Google does a request once, however often its id is sent. */
  async write(request: Request, where: Collection, doing: string): Promise<void> {
    const query = { ...request.query, requestId: randomUUID() }
    const started = await this.withDeadline('an answer', () => this.send({ ...request, query }))
    const name = textAt(started, 'name') ?? ''
    const path = `${scopePath(where)}/operations/${encodeURIComponent(name)}`
    const ended = await this.poll(`operation ${name} (${doing}), which may still finish`, started, {
      isDone: operation => operation.status === 'DONE',
      read: () => this.send({ method: 'GET', path }).catch(cannotFollow(name)),
    })
    for (const warning of objectsAt(ended, 'warnings')) this.caller.warn(textAt(warning, 'message') ?? '')
    const error = operationError(ended)
    if (error) throw error
  }

  poll<T>(
    what: string,
    first: T,
    { isDone, read }: { isDone: (value: T) => boolean; read: () => Promise<T> },
  ): Promise<T> {
    return this.withDeadline(what, async () => {
      let value = first
      for (let pause = FIRST_POLL_MS; !isDone(value); pause = Math.min(pause * 2, LONGEST_POLL_MS)) {
        this.caller.progress(`Waiting for ${what}`)
        await this.sleep(pause)
        value = await read()
      }
      return value
    })
  }

  private async send(request: Request): Promise<JsonObject> {
    const { credentials } = this.connection
    let mayRenew = credentials.kind !== 'accesstoken'
    for (const pause of RETRY_PAUSES_MS) {
      try {
        return await this.sendOnce(request)
      } catch (error) {
        if (mayRenew && hasStatus(error, 401)) {
          mayRenew = false
          this.tokens.forget(credentials, this.route)
        } else if (error instanceof GoogleError && error.isTransient) {
          this.caller.progress(`Trying again: ${error.message}`)
          await this.sleep(Math.max(error.retryAfterSeconds * 1000, pause))
        } else throw error
      }
    }
    return this.sendOnce(request)
  }

  private async sendOnce({ method, path, query = {}, body }: Request): Promise<JsonObject> {
    const { apiRoot, credentials, userAgent } = this.connection
    // The library's own searches for credentials take no signal.
    const login = await Promise.race([this.tokens.headersFor(credentials, this.route), this.ended])
    if (!login) throw this.route.signal.reason
    this.caller.markSecret(login.authorization?.replace(/^Bearer /, '') ?? '')
    const url = new URL(`${apiRoot}/compute/v1/${path}`)
    for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, value)
    const headers = { ...login, 'user-agent': userAgent, 'content-type': 'application/json' }
    const { data } = await this.transport.request({ method, url, headers, body: body && stringifyJson(body) })
    if (isObject(data)) return data
    throw new InputError(`${url.origin} did not answer with JSON. Check api_root and any proxy.`)
  }

  private sleep(milliseconds: number): Promise<void> {
    return setTimeout(milliseconds, undefined, { signal: this.route.signal })
  }

  private withDeadline<T>(what: string, action: () => Promise<T>): Promise<T> {
    return action().catch((error: unknown) => {
      this.caller.signal.throwIfAborted()
      if (!this.deadline.aborted) throw error
      const seconds = this.connection.timeoutSeconds
      throw new InputError(`Timed out after ${seconds} s, waiting for ${what}. Run again, or raise 'timeout'.`)
    })
  }
}

/** The status is dropped: a 404 here says nothing about the resource. */
const cannotFollow =
  (name: string) =>
  (error: unknown): never => {
    throw error instanceof GoogleError
      ? new InputError(`Cannot follow operation ${name}, which may still finish: ${error.message}`)
      : error
  }
