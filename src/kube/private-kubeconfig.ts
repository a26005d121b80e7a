import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { stringifyJson } from '../values/json.js'
import type { Identity } from './identity.js'
import { kubeconfigOf } from './kubeconfig.js'
import { spawnTethered, type Tethered } from './tether.js'

/** A socket's whole path must fit in about 100 bytes. */
const LONGEST_TEMP_FOLDER = 70

export interface LoggedIn extends Tethered {
  folder: string
  /** The variables that give a program this identity. */
  variables: Record<string, string>
}

/** Starts a program with an identity's kubeconfig, in a private folder that goes when the program or this process does. */
export function spawnLoggedIn(
  identity: Identity,
  env: NodeJS.ProcessEnv,
  program: string,
  argumentsFor: (folder: string) => string[],
): LoggedIn {
  const temp = os.tmpdir().length > LONGEST_TEMP_FOLDER ? '/tmp' : os.tmpdir()
  const folder = fs.mkdtempSync(path.join(path.resolve(temp), 'trueup-'))
  const file = path.join(folder, 'config')
  const files = identity.userEntry ? [file, identity.userEntry.file] : [file]
  const variables = { ...identity.variables, KUBECONFIG: files.join(path.delimiter) }
  const tethered = spawnTethered(program, argumentsFor(folder), {
    env: { ...env, ...variables },
    scratch: folder,
    prepare: () => fs.writeFileSync(file, stringifyJson(kubeconfigOf(identity)), { mode: 0o600 }),
  })
  return { ...tethered, folder, variables }
}
