import os from 'node:os'
import path from 'node:path'

export const cacheFolder = (env: NodeJS.ProcessEnv): string =>
  path.resolve(env.XDG_CACHE_HOME || path.join(env.HOME ?? os.homedir(), '.cache'), 'trueup')

/** Holds the programs that were missing from PATH, and no others. */
export const programFolder = (env: NodeJS.ProcessEnv): string => path.join(cacheFolder(env), 'bin')

/** A sandbox's files lie in a folder of their own, so that removing it can take nothing of the user's. */
export function sandboxFiles(dir: string): { home: string; kubeconfig: string; control: string } {
  const home = path.resolve(dir, 'trueup-sandbox')
  return { home, kubeconfig: path.join(home, 'kubeconfig'), control: path.join(home, 'control.json') }
}
