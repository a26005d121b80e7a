import net from 'node:net'
import path from 'node:path'
import { OWN_FILES, type Context } from './kubeconfig.js'

const MOUNT = '/var/run/secrets/kubernetes.io/serviceaccount'

/** The API server of the pod that this runs in, if it does. */
export const podServer = ({
  KUBERNETES_SERVICE_HOST: host,
  KUBERNETES_SERVICE_PORT: port,
}: NodeJS.ProcessEnv): string | undefined =>
  host && port ? `https://${net.isIPv6(host) ? `[${host}]` : host}:${port}` : undefined

const fileOf = (env: NodeJS.ProcessEnv, name: string): string =>
  path.join(env.TRUEUP_SERVICE_ACCOUNT_DIR || MOUNT, name)

/** The files that `serviceAccountContext` reads. */
export const serviceAccountFiles = (env: NodeJS.ProcessEnv): string[] =>
  podServer(env) ? ['token', 'namespace'].map(name => fileOf(env, name)) : []

/** The login of the pod that this runs in, if it does. The token stays in its file, which the kubelet renews. */
export function serviceAccountContext(env: NodeJS.ProcessEnv, files = OWN_FILES): Context | undefined {
  const server = podServer(env)
  const file = (name: string): string => files.resolve(fileOf(env, name))
  if (!server || !files.exists(file('token'))) return undefined
  return {
    cluster: { server, 'certificate-authority': file('ca.crt') },
    user: { tokenFile: file('token') },
    namespace: files.exists(file('namespace')) ? files.readText(file('namespace')).trim() : undefined,
  }
}
