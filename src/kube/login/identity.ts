import { bypassesProxy } from '../../machine/http/no-proxy.js'
import { InputError } from '../../values/input-error.js'
import { without } from '../../values/json-edit.js'
import { textAt, type JsonObject } from '../../values/json.js'
import {
  OWN_FILES,
  chooseContext,
  existingFiles,
  readKubeconfig,
  usualKubeconfigs,
  type Context,
  type Kubeconfig,
  type LoginFiles,
} from './kubeconfig.js'
import { serviceAccountContext } from './service-account.js'

/** How a task asks for a cluster. With nothing set, it gets the one that kubectl would. */
export interface Connection {
  /** Paths as in $KUBECONFIG, or kubeconfigs that were read already. */
  kubeconfig?: string | Kubeconfig[]
  /** Used only where the usual lookup finds nothing. */
  fallbackKubeconfig?: string
  context?: string
  host?: string
  token?: string
  username?: string
  password?: string
  clientCert?: string
  clientKey?: string
  caCert?: string
  validateCerts?: boolean
  proxy?: string
  /** `user:password` */
  proxyLogin?: string
  noProxy?: string
  /** Whether a token that an auth provider renews is saved in the kubeconfig. It is unless this is false. */
  persistConfig?: boolean
  impersonate?: Impersonation
}

export interface Impersonation {
  user: string
  groups: string[]
}

/** All that the CLI needs to log in as someone. */
export interface Identity extends Context {
  server: string
  /** Tells apart the clusters that hosts know by one address. By default it is the address. */
  clusterId?: string
  impersonate?: Impersonation
  /** Added to the CLI's environment. */
  variables: Record<string, string>
}

export function resolveIdentity(connection: Connection, env: NodeJS.ProcessEnv, files = OWN_FILES): Identity {
  const given = givenUser(connection)
  const base = connection.host && given ? { cluster: {}, user: {} } : findContext(connection, env, files)
  if (connection.host === '') refuseBlankHost(given, base)
  const address = serverUrl(connection.host || (textAt(base.cluster, 'server') ?? ''))
  const server = connection.host ? address.href.replace(/\/+$/, '') : (textAt(base.cluster, 'server') ?? '')
  const isDirect = bypassesProxy(address, connection.noProxy ?? '')
  const proxy = isDirect ? undefined : proxyUrl(connection, base.cluster)
  const user = given ?? withCertificate(base.user, connection)
  // An auth provider's refresh token may work only once, so the CLI must be able to save the next one.
  const savesTokens = user === base.user && user['auth-provider'] && connection.persistConfig !== false
  return {
    server,
    cluster: { ...withTrust(base.cluster, connection), server, 'proxy-url': proxy },
    user,
    userEntry: savesTokens ? base.userEntry : undefined,
    namespace: base.namespace,
    impersonate: connection.impersonate,
    variables: isDirect ? { NO_PROXY: [env.NO_PROXY || env.no_proxy, address.host].filter(Boolean).join(',') } : {},
  }
}

/**
 * kubernetes.core fails on a blank host unless the kubeconfig's login is a token, so playbooks count on both. Credentials
 * that were meant for the missing host must not go to whichever cluster is current.
 */
function refuseBlankHost(given: JsonObject | undefined, { user }: Context): void {
  if (!given && (user.token || user.exec || user['auth-provider'])) return
  throw new InputError(
    "The host is blank, so the task could reach a cluster that you did not mean. Fill in 'host' or K8S_AUTH_HOST, " +
      "or leave it out (with omit) to use the kubeconfig's.",
  )
}

/** Credentials that a task gives take the place of the kubeconfig's: the server would prefer a certificate left there. */
function givenUser(connection: Connection): JsonObject | undefined {
  const { token, username, password, clientCert, clientKey } = connection
  const certificate = clientCert && clientKey ? withCertificate({}, connection) : undefined
  if (token) return { ...certificate, token }
  return certificate ?? (username && password ? { username, password } : undefined)
}

function withCertificate(user: JsonObject, { clientCert, clientKey }: Connection): JsonObject {
  const withFile = (entry: JsonObject, field: string, file: string | undefined): JsonObject =>
    file ? { ...without(entry, [[`${field}-data`]]), [field]: file } : entry
  return withFile(withFile(user, 'client-certificate', clientCert), 'client-key', clientKey)
}

/** kubectl refuses a cluster that has both a CA and insecure-skip-tls-verify, or two CAs. */
function withTrust(cluster: JsonObject, { caCert, validateCerts }: Connection): JsonObject {
  const insecure = validateCerts === undefined ? cluster['insecure-skip-tls-verify'] === true : !validateCerts
  const bare = without(cluster, [['certificate-authority'], ['certificate-authority-data']])
  const trusting = insecure ? bare : caCert ? { ...bare, 'certificate-authority': caCert } : cluster
  return { ...trusting, 'insecure-skip-tls-verify': insecure }
}

function proxyUrl({ proxy, proxyLogin }: Connection, cluster: JsonObject): string | undefined {
  const given = proxy ?? textAt(cluster, 'proxy-url')
  if (!given) return undefined
  const url = parseUrl(given, 'http')
  if (!url || !/^(https?|socks5):$/.test(url.protocol))
    throw new InputError('The proxy is not an http, https or socks5 URL. Write one such as http://proxy.example:3128.')
  if (proxyLogin) {
    const [user = '', ...password] = proxyLogin.split(':')
    url.username = encodeURIComponent(user)
    url.password = encodeURIComponent(password.join(':'))
  }
  return url.href
}

function serverUrl(host: string): URL {
  const url = parseUrl(host, 'https')
  if (url && /^https?:$/.test(url.protocol)) return url
  throw new InputError(`'${host}' is not an API server's address. Write one such as https://api.example:6443.`)
}

function parseUrl(text: string, scheme: string): URL | undefined {
  const whole = text.includes('://') ? text : `${scheme}://${text}`
  return URL.canParse(whole) ? new URL(whole) : undefined
}

/** The kubeconfigs in which a connection looks for its context, if there are any. */
export function kubeconfigsFor(
  { kubeconfig, fallbackKubeconfig = '' }: Connection,
  env: NodeJS.ProcessEnv,
  files = OWN_FILES,
): Kubeconfig[] | undefined {
  if (Array.isArray(kubeconfig)) return kubeconfig
  const places = kubeconfig
    ? [existingFiles(kubeconfig, files)]
    : [usualKubeconfigs(env, files), existingFiles(fallbackKubeconfig, files)]
  return places.find(found => found.length)?.map(file => readKubeconfig(file, undefined, files))
}

/** Finding none is an error here, because kubectl would go on to try localhost:8080. */
function findContext(connection: Connection, env: NodeJS.ProcessEnv, files: LoginFiles): Context {
  const { kubeconfig, context } = connection
  const configs = kubeconfigsFor(connection, env, files)
  if (configs) return chooseContext(configs, context)
  if (typeof kubeconfig === 'string' && kubeconfig)
    throw new InputError(`The kubeconfig ${kubeconfig} does not exist. Check the path.`)
  const own = context ? undefined : serviceAccountContext(env, files)
  if (own) return own
  throw new InputError(
    `No kubeconfig was found at ${env.KUBECONFIG || '~/.kube/config'}. Log in to a cluster, set KUBECONFIG or the ` +
      "kubeconfig argument, give host with api_key, or start a local cluster with 'trueup sandbox up'.",
  )
}
