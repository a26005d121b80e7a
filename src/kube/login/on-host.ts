import path from 'node:path'
import type { HostFiles } from '../../machine/files/host-files.js'
import { PRIVATE_FOLDER, type HostProgram, type OtherHost } from '../../machine/other-host.js'
import { stringifyJson, textAt } from '../../values/json.js'
import { resolveIdentity, type Connection, type Identity } from './identity.js'
import { FILE_FIELDS, kubeconfigOf, usualPaths } from './kubeconfig.js'
import { serviceAccountFiles } from './service-account.js'

/** Another host, whose kubectl, files and network make the login. */
export interface LoginHost {
  host: OtherHost
  files: HostFiles
  cli: string
}

export async function identityOn(
  { files }: LoginHost,
  connection: Connection,
  env: NodeJS.ProcessEnv,
): Promise<Identity> {
  const { kubeconfig, fallbackKubeconfig = '' } = connection
  if (typeof kubeconfig === 'string' && kubeconfig) await files.fetch(kubeconfig.split(path.delimiter))
  else if (!kubeconfig) await files.fetch([...usualPaths(env), fallbackKubeconfig, ...serviceAccountFiles(env)])
  const identity = resolveIdentity(connection, env, files)
  await files.fetch(FILE_FIELDS.map(field => textAt(identity.cluster, field) ?? textAt(identity.user, field) ?? ''))
  return identity
}

/** A program with a kubeconfig that holds just one identity. There is no terminal, so kubectl runs a login plugin itself. */
export function loggedIn(words: string[], identity: Identity, env: NodeJS.ProcessEnv): HostProgram {
  const kubeconfigs = [`${PRIVATE_FOLDER}/config`, ...(identity.userEntry ? [identity.userEntry.file] : [])]
  return {
    words,
    env: { ...env, ...identity.variables, KUBECONFIG: kubeconfigs.join(path.delimiter) },
    files: { config: stringifyJson(kubeconfigOf(identity)) },
  }
}
