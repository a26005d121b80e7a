import { execa } from 'execa'
import { ensureHelm } from '../../src/sandbox/programs.js'
import { kubeconfig } from './cluster.js'
import { cleanEnv, folderWith } from './command.js'

/** Keeps helm away from the repositories and plugins of the person who runs the tests. */
export function newHelmHome() {
  const home = folderWith()
  return { HELM_CONFIG_HOME: `${home}/config`, HELM_CACHE_HOME: `${home}/cache`, HELM_DATA_HOME: `${home}/data` }
}

export const helmBinary = await ensureHelm(process.env, console.error)
const home = newHelmHome()

/** Runs the real helm against the sandbox, with none of our code. */
export const helm = (args, { env, ...options } = {}) =>
  execa(helmBinary, args, {
    env: { ...cleanEnv, ...home, KUBECONFIG: kubeconfig, ...env },
    extendEnv: false,
    input: '',
    ...options,
  })
