import path from 'node:path'
import { InputError } from '../values/input-error.js'
import { isObject, textAt, type Json, type JsonObject } from '../values/json.js'
import { chooseContext, existingFiles, readKubeconfigs, usualKubeconfigs } from './kubeconfig.js'

/** How a task asks for a cluster. With nothing set, it gets the one that kubectl would. */
export interface Connection {
  kubeconfig?: string | JsonObject
  /** Used only where the usual lookup finds nothing. */
  fallbackKubeconfig?: string
  context?: string
}

/** All that the CLI needs to log in as someone. */
export interface Identity {
  server: string
  /** The context's own namespace. */
  namespace: string | undefined
  files: string[]
  /** Kubeconfigs that go before `files`. They may hold credentials, so they exist only in a private folder. */
  fragments: JsonObject[]
  flags: string[]
  /** What the files held: kubectl reads them once, so a login in mid-play needs a new proxy. */
  contents: Json[]
}

export function resolveIdentity(connection: Connection, env: NodeJS.ProcessEnv): Identity {
  const inline = isObject(connection.kubeconfig) ? [connection.kubeconfig] : []
  const files = inline.length ? [] : findKubeconfigs(connection, env)
  const contents = readKubeconfigs(files)
  const source = `The kubeconfig ${files.join(path.delimiter) || 'given inline'}`
  const { cluster, namespace } = chooseContext([...inline, ...contents], connection.context, source)
  const flags = connection.context ? [`--context=${connection.context}`] : []
  return { server: textAt(cluster, 'server') ?? '', namespace, files, fragments: inline, flags, contents }
}

/** Finding none is an error here, because kubectl would go on to try localhost:8080. */
function findKubeconfigs({ kubeconfig, fallbackKubeconfig = '' }: Connection, env: NodeJS.ProcessEnv): string[] {
  if (typeof kubeconfig === 'string') {
    const files = existingFiles(kubeconfig)
    if (!files.length) throw new InputError(`The kubeconfig ${kubeconfig} does not exist. Check the path.`)
    return files
  }
  const files = [usualKubeconfigs(env), existingFiles(fallbackKubeconfig)].find(found => found.length)
  if (files) return files
  throw new InputError(
    `No kubeconfig was found at ${env.KUBECONFIG || '~/.kube/config'}. Log in to a cluster, set KUBECONFIG or ` +
      "the kubeconfig argument, or start a local cluster with 'trueup sandbox up'.",
  )
}
