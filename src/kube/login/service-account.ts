import fs from 'node:fs'
import net from 'node:net'
import path from 'node:path'
import { readTextFile } from '../../machine/files/text-file.js'
import type { Context } from './kubeconfig.js'

const MOUNT = '/var/run/secrets/kubernetes.io/serviceaccount'

/** The API server of the pod that this runs in, if it does. */
export const podServer = ({
  KUBERNETES_SERVICE_HOST: host,
  KUBERNETES_SERVICE_PORT: port,
}: NodeJS.ProcessEnv): string | undefined =>
  host && port ? `https://${net.isIPv6(host) ? `[${host}]` : host}:${port}` : undefined

/** The login of the pod that this runs in, if it does. The token stays in its file, which the kubelet renews. */
export function serviceAccountContext(env: NodeJS.ProcessEnv): Context | undefined {
  const server = podServer(env)
  const file = (name: string): string => path.resolve(env.TRUEUP_SERVICE_ACCOUNT_DIR || MOUNT, name)
  if (!server || !fs.existsSync(file('token'))) return undefined
  return {
    cluster: { server, 'certificate-authority': file('ca.crt') },
    user: { tokenFile: file('token') },
    namespace: fs.existsSync(file('namespace')) ? readTextFile(file('namespace')).trim() : undefined,
  }
}
