import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { InputError } from '../values/input-error.js'
import { objectAt, objectsAt, textAt, type Json, type JsonObject } from '../values/json.js'
import { suggest } from '../values/suggest.js'
import { readTextFile } from '../values/text-file.js'
import { readManifests } from '../yaml/manifest.js'

/** The files that kubectl would read: those of $KUBECONFIG, or else ~/.kube/config. */
export function usualKubeconfigs(env: NodeJS.ProcessEnv): string[] {
  const listed = env.KUBECONFIG ? env.KUBECONFIG : path.join(env.HOME ?? os.homedir(), '.kube', 'config')
  return existingFiles(listed)
}

export const existingFiles = (list: string): string[] =>
  list
    .split(path.delimiter)
    .filter(file => file && fs.existsSync(file))
    .map(file => path.resolve(file))

export const readKubeconfigs = (files: string[]): Json[] =>
  files.flatMap(file => readManifests(readTextFile(file), file))

export interface Context {
  cluster: JsonObject
  /** The name of its user entry. */
  user: string | undefined
  namespace: string | undefined
}

/** Picks a context as kubectl does: the first file that has a thing wins. */
export function chooseContext(configs: Json[], wanted: string | undefined, source: string): Context {
  const entries = (list: string): JsonObject[] => configs.flatMap(config => objectsAt(config, list))
  const name = wanted ?? configs.map(config => textAt(config, 'current-context')).find(Boolean)
  if (!name) throw new InputError(`${source} has no current context. Log in, or name a context.`)

  const context = entries('contexts').find(entry => entry.name === name)
  if (!context) {
    const known = entries('contexts').map(entry => textAt(entry, 'name') ?? '')
    throw new InputError(
      `${source} has no context '${name}'.${suggest(name, known) || ` It has: ${known.join(', ')}.`}`,
    )
  }
  const clusterName = textAt(context, 'context', 'cluster')
  const cluster = objectAt(
    entries('clusters').find(entry => entry.name === clusterName),
    'cluster',
  )
  if (!cluster.server) throw new InputError(`In ${source}, the context '${name}' leads to no server. Log in again.`)
  return { cluster, user: textAt(context, 'context', 'user'), namespace: textAt(context, 'context', 'namespace') }
}
