import path from 'node:path'
import { expandPath } from '../../machine/files/expand-path.js'
import type { Connection } from '../login/identity.js'

/** The variables by which a program could reach a cluster without the gateway. Contexts and impersonation may stay. */
export const LOGIN_VARIABLES =
  /^(K8S_AUTH_(?!CONTEXT$|IMPERSONATE_|VERIFY_SSL$|VALIDATE_CERTS$)|HELM_KUBE(APISERVER|TOKEN|CAFILE|TLS_SERVER_NAME)$|KUBERNETES_(SERVICE_|PORT))/

/** The login that kubernetes.core's client takes from the environment. */
export function ansibleLogin(env: NodeJS.ProcessEnv, cwd: string): Connection {
  const text = (...names: string[]): string | undefined => names.map(name => env[`K8S_AUTH_${name}`]).find(Boolean)
  const file = (name: string | undefined): string | undefined => name && path.resolve(cwd, expandPath(name, env))
  const validates = text('VALIDATE_CERTS', 'VERIFY_SSL')
  return {
    kubeconfig: text('KUBECONFIG')?.split(path.delimiter).map(file).join(path.delimiter),
    context: text('CONTEXT'),
    host: text('HOST'),
    token: text('API_KEY')?.trim(),
    username: text('USERNAME'),
    password: text('PASSWORD'),
    clientCert: file(text('CLIENT_CERT', 'CERT_FILE')),
    clientKey: file(text('CLIENT_KEY', 'KEY_FILE')),
    caCert: file(text('CA_CERT', 'SSL_CA_CERT')),
    validateCerts: validates ? !/^(0|false|no|off)$/i.test(validates) : undefined,
    proxy: text('PROXY'),
    proxyLogin: text('PROXY_HEADERS_PROXY_BASIC_AUTH'),
    noProxy: text('NO_PROXY'),
  }
}

/** The login that helm takes from its own variables, if they say more than $KUBECONFIG does. */
export function helmLogin(env: NodeJS.ProcessEnv, cwd: string): Connection | undefined {
  const [context, host, token, caFile, insecure] = [
    'CONTEXT',
    'APISERVER',
    'TOKEN',
    'CAFILE',
    'INSECURE_SKIP_TLS_VERIFY',
  ].map(name => env[`HELM_KUBE${name}`] || undefined)
  if (!host && !token && !caFile) return undefined
  const validateCerts = /^(1|t|true)$/i.test(insecure ?? '') ? false : undefined
  return { context, host, token, caCert: caFile && path.resolve(cwd, caFile), validateCerts }
}

/** What keeps requests to the gateway away from an HTTP proxy, which other requests may still need. */
export function proxyExemption(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  if (!Object.keys(env).some(name => /^(https?|all)_proxy$/i.test(name) && env[name])) return {}
  const given = env.no_proxy || env.NO_PROXY
  const list = given === '*' ? given : [given, '127.0.0.1'].filter(Boolean).join(',')
  return { NO_PROXY: list, no_proxy: list }
}
