import fs from 'node:fs'
import path from 'node:path'
import memoize from 'lodash/memoize.js'
import { PRIVATE_CONTEXT, existingFiles, kubeconfigOf, usualKubeconfigs } from '../kube/login/kubeconfig.js'
import { serviceAccountContext } from '../kube/login/service-account.js'
import { makeTempFolder } from '../machine/files/temp-folder.js'
import { InputError } from '../values/input-error.js'
import { stringifyJson, type JsonObject } from '../values/json.js'
import { Unreachable, type Command, type Pod } from './target.js'

/** `kubectl exec`, running a line in the pod's shell. */
export function podCommand(chosen: Pod, line: string, env: NodeJS.ProcessEnv): Command {
  const { program, pod, container, flags } = chosen
  if (!/^\w[\w./-]*$/.test(pod)) throw new InputError(`'${pod}' cannot be a pod's name. Check ansible_kubectl_pod.`)
  const login = loginOf(chosen, { ...env, ...chosen.env })
  const place = [pod, ...(container ? [`--container=${container}`] : [])]
  return {
    words: [program, ...login.words, ...flags, 'exec', '-i', ...place, '--', '/bin/sh', '-c', line],
    env: { ...chosen.env, ...login.env },
  }
}

/** Credentials go in a kubeconfig of their own, which kubectl merges with the one that names the cluster. */
function loginOf({ kubeconfig, user, flags }: Pod, env: NodeJS.ProcessEnv): Command {
  const named = typeof kubeconfig === 'object' ? privateFile(stringifyJson(kubeconfig)) : kubeconfig
  if (!user) return { words: named ? [`--kubeconfig=${named}`] : [] }
  const files = named ? existingFiles(named) : usualKubeconfigs(env)
  if (named && files.length === 0) throw new Unreachable(`The kubeconfig ${named} does not exist. Check the path.`)
  const hasCluster = files.length > 0 || flags.some(flag => flag.startsWith('--server='))
  const own = hasCluster ? { users: [{ name: PRIVATE_CONTEXT, user }] } : ownCluster(user, env)
  const file = privateFile(stringifyJson({ apiVersion: 'v1', kind: 'Config', ...own }))
  return { words: [`--user=${PRIVATE_CONTEXT}`], env: { KUBECONFIG: [file, ...files].join(path.delimiter) } }
}

/** Left to itself, kubectl would go there as the service account, or else to localhost:8080. */
function ownCluster(user: JsonObject, env: NodeJS.ProcessEnv): JsonObject {
  const context = serviceAccountContext(env)
  if (context) return kubeconfigOf({ ...context, user })
  throw new Unreachable('No kubeconfig was found. Set ansible_kubectl_kubeconfig or ansible_kubectl_host.')
}

const privateFile = memoize((text: string): string => {
  const file = path.join(makeTempFolder().folder, 'config')
  fs.writeFileSync(file, text, { mode: 0o600 })
  return file
})
