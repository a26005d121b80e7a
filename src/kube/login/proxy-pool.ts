import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http'
import os from 'node:os'
import { setTimeout as sleep } from 'node:timers/promises'
import clamp from 'lodash/clamp.js'
import pickBy from 'lodash/pickBy.js'
import { InputError } from '../../values/input-error.js'
import { canonicalJson, textAt } from '../../values/json.js'
import type { Identity } from './identity.js'
import { FILE_FIELDS, OWN_FILES, type LoginFiles } from './kubeconfig.js'
import type { LoginHost } from './on-host.js'
import { Proxy } from './proxy.js'
import type { HttpRequest, Transport } from './transport.js'

const PROXY_BYTES = 50e6
const memory = Math.min(os.totalmem(), process.constrainedMemory() || Infinity)
/** As many as fit in a quarter of the memory. Another identity waits for its turn. */
export const MAX_PROXIES = clamp(Math.floor(memory / 4 / PROXY_BYTES), 8, 24)
/** A proxy that is busy for longer, with a wait or a cluster that does not answer, does not count towards the limit. */
const LONGEST_TURN_MS = 5000
/** A task's next request comes sooner than this. */
const BETWEEN_REQUESTS_MS = 50

/** The variables that affect how the CLI reaches a server. */
const LOGIN_VARIABLES = /^((https?|no)_proxy|SSL_CERT_(FILE|DIR)|GODEBUG|DISABLE_HTTP2)$/i

/** The proxies of one run on one host. Identities that differ only in what a request's headers can carry share one. */
export class ProxyPool {
  /** The least recently used comes first. */
  private readonly proxies = new Map<string, Proxy>()
  private isClosed = false

  transportFor(
    cli: string,
    identity: Identity,
    env: NodeJS.ProcessEnv,
    on?: LoginHost,
  ): Transport & { startEarly(): void } {
    const { shared, headers } = splitOffHeaders(identity)
    const files = on?.files ?? OWN_FILES
    const key = keyOf(cli, shared, env, files)
    const use = (): Proxy => {
      const proxy = this.proxies.get(key) ?? new Proxy(cli, shared, env, () => this.trim(), on?.host)
      this.proxies.delete(key)
      this.proxies.set(key, proxy)
      return proxy
    }
    const send = async (request: HttpRequest, renewal?: OutgoingHttpHeaders): Promise<IncomingMessage> => {
      while (!this.proxies.get(key)?.isAlive && this.isFull()) await sleep(10, undefined, { signal: request.signal })
      // A request that has outlived its task would start a proxy that nothing stops, and the process would never end.
      if (this.isClosed) throw new Error('The run has ended.')
      const answer = use().send({ ...request, headers: { ...headers, ...renewal, ...request.headers } })
      this.trim()
      return answer
    }
    return {
      startEarly: () => use().startEarly(),
      send: async request => {
        const answer = await send(request)
        const renewal = answer.statusCode === 401 && renewalOf(identity, files)
        if (!renewal) return answer
        answer.resume()
        return send(request, renewal)
      },
    }
  }

  async close(): Promise<void> {
    this.isClosed = true
    await Promise.all([...this.proxies.values()].map(proxy => proxy.close()))
  }

  private isFull(): boolean {
    const hasTurn = ({ isAlive, isIdle, since }: Proxy): boolean =>
      isAlive && performance.now() - since < (isIdle ? BETWEEN_REQUESTS_MS : LONGEST_TURN_MS)
    return [...this.proxies.values()].filter(hasTurn).length >= MAX_PROXIES
  }

  private trim(): void {
    const alive = [...this.proxies.values()].filter(proxy => proxy.isAlive)
    const spare = alive.filter(proxy => proxy.isIdle).slice(0, Math.max(0, alive.length - MAX_PROXIES))
    for (const proxy of spare) void proxy.close()
  }
}

function splitOffHeaders(identity: Identity): { shared: Identity; headers: OutgoingHttpHeaders } {
  const { user, impersonate } = identity
  const headers: OutgoingHttpHeaders = {}
  if (impersonate) headers['impersonate-user'] = headerValue('impersonate_user', impersonate.user)
  if (impersonate?.groups.length)
    headers['impersonate-group'] = impersonate.groups.map(group => headerValue('impersonate_groups', group))
  const shared = { ...identity, namespace: undefined, impersonate: undefined }

  const token = textAt(user, 'token')
  if (!token || Object.keys(user).length > 1) return { shared, headers }
  headers.authorization = `Bearer ${headerValue('The token', token.trim())}`
  // With no credentials of its own kubectl would ask for some. A request's header wins over these.
  return { shared: { ...shared, user: { token: 'none' } }, headers }
}

/** The headers for a second try after a 401, if the login is of a sort that renews itself. */
function renewalOf({ user }: Identity, files: LoginFiles): OutgoingHttpHeaders | undefined {
  // On a 401 kubectl runs the plugin again, but passes the refusal on.
  if (user.exec) return {}
  // It rereads a token's file only once a minute.
  const file = textAt(user, 'tokenFile')
  return file ? { authorization: `Bearer ${headerValue('The token', files.readText(file).trim())}` } : undefined
}

/** Node writes a header's characters as single bytes, and the server reads UTF-8. */
function headerValue(name: string, text: string): string {
  if (/\p{Cc}/u.test(text)) throw new InputError(`${name} has a line break or a control character in it. Remove that.`)
  return Buffer.from(text).toString('latin1')
}

/** kubectl reads its files once, so a login or a new certificate in mid-play needs a new proxy. */
function keyOf(
  cli: string,
  { cluster, user, userEntry, variables }: Identity,
  env: NodeJS.ProcessEnv,
  files: LoginFiles,
): string {
  const names = FILE_FIELDS.map(field => textAt(cluster, field) ?? textAt(user, field))
  const contents = names.map(file => (file && files.exists(file) ? files.readText(file) : ''))
  // There is no telling which variables a login plugin reads.
  const affectsLogin = (name: string): boolean =>
    user.exec ? !name.startsWith('K8S_AUTH_') : LOGIN_VARIABLES.test(name)
  const loginVariables = pickBy({ ...env, ...variables }, (_value, name) => affectsLogin(name))
  return canonicalJson([cli, cluster, user, userEntry?.file ?? '', contents, loginVariables])
}
