import fs from 'node:fs'
import path from 'node:path'
import { makeTempFolder, tempAdvice, tempRoot } from '../../machine/files/temp-folder.js'
import { spawnTethered, type Tethered } from '../../machine/processes/tether.js'
import { InputError, reasonOf } from '../../values/input-error.js'
import { stringifyJson } from '../../values/json.js'
import type { Identity } from './identity.js'
import { kubeconfigOf } from './kubeconfig.js'
import type { LoginPlugin } from './login-plugin.js'
import { relayedExec, startPluginRelay } from './plugin-relay.js'

/** A socket's whole path must fit in about 100 bytes. */
const LONGEST_TEMP_FOLDER = 70

export interface LoggedIn extends Tethered {
  folder: string
  /** The variables that give a program this identity. */
  variables: Record<string, string>
}

/** Starts a program with an identity's kubeconfig, in a private folder that goes when the program or this process does. */
export function spawnLoggedIn(
  { identity, plugin }: { identity: Identity; plugin: LoginPlugin | undefined },
  env: NodeJS.ProcessEnv,
  program: string,
  argumentsFor: (folder: string) => string[],
): LoggedIn {
  const parent = Buffer.byteLength(tempRoot()) > LONGEST_TEMP_FOLDER ? '/tmp' : tempRoot()
  const folder = makeTempFolder(parent)
  const [file, socket] = [path.join(folder, 'config'), path.join(folder, 'login')]
  const files = identity.userEntry ? [file, identity.userEntry.file] : [file]
  const variables = { ...identity.variables, KUBECONFIG: files.join(path.delimiter) }
  const user = plugin ? { ...identity.user, exec: relayedExec(plugin, socket) } : identity.user
  const prepare = (): void => {
    try {
      fs.writeFileSync(file, stringifyJson(kubeconfigOf({ ...identity, user })), { mode: 0o600 })
    } catch (error) {
      throw new InputError(`Cannot write a temporary file in ${parent}: ${reasonOf(error)}.${tempAdvice(parent)}`)
    }
  }
  const { child, stop } = spawnTethered(program, argumentsFor(folder), {
    env: { ...env, ...variables },
    scratch: folder,
    prepare,
  })
  const stopRelay = plugin && startPluginRelay(plugin, socket)
  return {
    child,
    folder,
    variables,
    stop: () => {
      stopRelay?.()
      return stop()
    },
  }
}
