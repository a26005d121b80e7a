import { gaxios } from 'google-auth-library'
import { errorCode, messageOf } from '../values/input-error.js'
import type { Json } from '../values/json.js'
import { GoogleError, answerError } from './errors.js'

export const GOOGLE_TOKEN_URL = 'https://oauth2.googleapis.com/token'

const REQUEST_TIMEOUT_MS = 60_000
/** A retry does not fix a wrong name or certificate. */
const PERMANENT_FAULT = /ENOTFOUND|CERT|SSL|TLS|SIGNATURE|EPROTO/

export interface Route {
  signal: AbortSignal
  proxyFor(url: URL): URL | undefined
  tokenUrl?: string
}

/** Carries every request, the auth library's too: it has Google's token URL built in, and no deadline. */
export class Transport extends gaxios.Gaxios {
  constructor(private readonly route: Route) {
    super()
  }

  override async request<T = Json>(options: gaxios.GaxiosOptions = {}): gaxios.GaxiosPromise<T> {
    const { signal, tokenUrl = GOOGLE_TOKEN_URL } = this.route
    const url = new URL(String(options.url) === GOOGLE_TOKEN_URL ? tokenUrl : String(options.url))
    const proxy = this.route.proxyFor(url)
    const response = await super
      .request<T>({
        ...options,
        ...(proxy ? { proxy } : { noProxy: [/^/] }),
        url,
        signal,
        timeout: REQUEST_TIMEOUT_MS,
        redirect: 'manual',
        retry: false,
        retryConfig: undefined,
        validateStatus: () => true,
      })
      .catch((error: unknown) => {
        signal.throwIfAborted()
        const code = String(errorCode(error) ?? messageOf(error))
        throw new GoogleError(`No answer from ${url.origin} (${code}).`, 0, !PERMANENT_FAULT.test(code))
      })
    if (response.status < 300) return response
    throw answerError(response.status, response.data as Json, Number(response.headers.get('retry-after')) || 0)
  }
}
