import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import memoize from 'lodash/memoize.js'
import { readTextFile } from '../../machine/files/text-file.js'
import { InputError } from '../../values/input-error.js'
import { withValue } from '../../values/json-edit.js'
import { objectAt, objectsAt, textAt, type Json, type JsonObject } from '../../values/json.js'
import { suggest } from '../../values/suggest.js'
import { readManifests } from '../../yaml/manifest.js'

/** A kubeconfig, once read. */
export interface Kubeconfig {
  /** How messages name it. */
  label: string
  content: Json
  /** Where its relative paths start. */
  folder: string
  /** The file, unless it is a vault, which the CLI cannot read. */
  file?: string
}

/** What one context of a kubeconfig leads to. Its paths are absolute. */
export interface Context {
  cluster: JsonObject
  user: JsonObject
  namespace?: string
  /** The entry from which the user came. */
  userEntry?: { name: string; file: string }
}

/** The fields of a cluster or a user that name a file. */
export const FILE_FIELDS = ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile']

/** Where a login's files are: on this machine, or on the host that a task runs on. */
export interface LoginFiles {
  resolve(name: string): string
  exists(name: string): boolean
  readText(name: string): string
}

export const OWN_FILES: LoginFiles = {
  resolve: name => path.resolve(name),
  exists: fs.existsSync,
  readText: readTextFile,
}

/** Where kubectl would look: at $KUBECONFIG, or else ~/.kube/config. */
export const usualPaths = (env: NodeJS.ProcessEnv): string[] =>
  env.KUBECONFIG ? env.KUBECONFIG.split(path.delimiter) : [path.join(env.HOME ?? os.homedir(), '.kube', 'config')]

export const usualKubeconfigs = (env: NodeJS.ProcessEnv, files = OWN_FILES): string[] =>
  existing(usualPaths(env), files)

export const existingFiles = (list: string, files = OWN_FILES): string[] => existing(list.split(path.delimiter), files)

const existing = (names: string[], files: LoginFiles): string[] =>
  names.filter(name => name && files.exists(name)).map(name => files.resolve(name))

/** Every task reads the file again, since a login may have changed it; only new text is parsed. */
const parsed = memoize(readManifests)

/** `decrypted` is the file's text, from a caller that can read vaults. */
export function readKubeconfig(file: string, decrypted?: string, files = OWN_FILES): Kubeconfig {
  const text = files.readText(file)
  const [content = {}] = parsed(decrypted ?? text, file)
  return { label: file, content, folder: path.dirname(file), file: (decrypted ?? text) === text ? file : undefined }
}

export const currentContextOf = (configs: Kubeconfig[]): string | undefined =>
  configs.map(({ content }) => textAt(content, 'current-context')).find(Boolean)

export const contextNamesOf = (configs: Kubeconfig[]): string[] =>
  configs.flatMap(({ content }) => objectsAt(content, 'contexts').map(each => textAt(each, 'name') ?? ''))

/** Picks a context as kubectl does: the first file that has an entry wins. */
export function chooseContext(configs: Kubeconfig[], wanted: string | undefined): Context {
  const source = `The kubeconfig ${configs.map(({ label }) => label).join(path.delimiter)}`
  if (wanted === '') {
    throw new InputError(
      "The context is blank, so the task could reach a cluster that you did not mean. Fill in 'context' or " +
        'K8S_AUTH_CONTEXT, or leave it out (with omit) to use the current one.',
    )
  }
  const name = wanted ?? currentContextOf(configs)
  if (!name) throw new InputError(`${source} has no current context. Log in, or name a context.`)

  const context = findEntry(configs, 'context', name)?.entry
  if (!context) {
    const known = contextNamesOf(configs)
    throw new InputError(
      `${source} has no context '${name}'.${suggest(name, known) || ` It has: ${known.join(', ')}.`}`,
    )
  }
  const cluster = findEntry(configs, 'cluster', textAt(context, 'cluster') ?? '')?.entry ?? {}
  if (!cluster.server) throw new InputError(`${source} has no server for the context '${name}'. Log in again.`)
  const userName = textAt(context, 'user') ?? ''
  const { entry: user = {}, file } = findEntry(configs, 'user', userName) ?? {}
  // $KUBECONFIG cannot name a file with ':' in its path.
  const userEntry = file && !file.includes(path.delimiter) ? { name: userName, file } : undefined
  return { cluster, user, userEntry, namespace: textAt(context, 'namespace') || undefined }
}

function findEntry(
  configs: Kubeconfig[],
  sort: string,
  name: string,
): { entry: JsonObject; file?: string } | undefined {
  for (const { content, folder, file } of configs) {
    const found = objectsAt(content, `${sort}s`).find(each => each.name === name)
    if (found) return { entry: withAbsolutePaths(objectAt(found, sort), folder), file }
  }
  return undefined
}

function withAbsolutePaths(entry: JsonObject, folder: string): JsonObject {
  // A login plugin named with no folder is looked for on PATH.
  const plugin = textAt(entry, 'exec', 'command')?.includes('/') ? [['exec', 'command']] : []
  return [...FILE_FIELDS.map(field => [field]), ...plugin].reduce((result, field) => {
    const file = textAt(entry, ...field)
    return file ? withValue(result, field, path.resolve(folder, file)) : result
  }, entry)
}

/**
 * The context of a private kubeconfig. Programs are told it by name: one that found no kubeconfig would otherwise go on
 * to localhost:8080, or to the cluster of the pod that it runs in.
 */
export const PRIVATE_CONTEXT = 'trueup'

/** A kubeconfig that holds just this context. With a `userEntry`, that file must follow it in $KUBECONFIG. */
export function kubeconfigOf({ cluster, user, userEntry, namespace = 'default' }: Context): JsonObject {
  const name = PRIVATE_CONTEXT
  return {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': name,
    contexts: [{ name, context: { cluster: name, user: userEntry?.name ?? name, namespace } }],
    clusters: [{ name, cluster }],
    users: userEntry ? [] : [{ name, user }],
  }
}
