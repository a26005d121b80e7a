import fs from 'node:fs'
import path from 'node:path'
import { makeTempFolder, tempAdvice, tempRoot, type TempFolder } from '../../machine/files/temp-folder.js'
import { InputError, reasonOf } from '../../values/input-error.js'
import { stringifyJson } from '../../values/json.js'
import type { Identity } from './identity.js'
import { kubeconfigOf } from './kubeconfig.js'
import type { LoginPlugin } from './login-plugin.js'
import { relayedExec, startPluginRelay } from './plugin-relay.js'

/** A socket's whole path must fit in about 100 bytes. */
const LONGEST_TEMP_FOLDER = 70

export interface PrivateKubeconfig extends TempFolder {
  /** The variables that give a program this identity. */
  variables: Record<string, string>
}

/** Writes a kubeconfig that holds just one identity, in a private folder. */
export function writePrivateKubeconfig(identity: Identity, plugin: LoginPlugin | undefined): PrivateKubeconfig {
  const parent = Buffer.byteLength(tempRoot()) > LONGEST_TEMP_FOLDER ? '/tmp' : tempRoot()
  const { folder, remove: removeFolder } = makeTempFolder(parent)
  const [file, socket] = [path.join(folder, 'config'), path.join(folder, 'login')]
  const files = identity.userEntry ? [file, identity.userEntry.file] : [file]
  const variables = { ...identity.variables, KUBECONFIG: files.join(path.delimiter) }
  const user = plugin ? { ...identity.user, exec: relayedExec(plugin, socket) } : identity.user
  try {
    fs.writeFileSync(file, stringifyJson(kubeconfigOf({ ...identity, user })), { mode: 0o600 })
  } catch (error) {
    removeFolder()
    throw new InputError(`Cannot write a temporary file in ${parent}: ${reasonOf(error)}.${tempAdvice(parent)}`)
  }
  const stopRelay = plugin && startPluginRelay(plugin, socket)
  const remove = (): void => {
    stopRelay?.()
    removeFolder()
  }
  return { folder, variables, remove }
}
