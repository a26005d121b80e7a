// The record of an app, as ConfigMaps hold it.
import { gunzipSync, gzipSync } from 'node:zlib'
import { nameOf, namespaceOf, type Resource } from '../../kube/object/resource.js'
import { EXIT, FatalError } from '../../playbook/errors.js'
import { isObject, textAt, type Json, type JsonObject } from '../../values/json.js'

export const RECORD_VERSION = 1
export const NAME_LABEL = 'trueup/app'
export const NAMESPACE_LABEL = 'trueup/app-namespace'

const [PLAIN, PACKED] = ['record.json', 'record.json.gz']
const MOST_PLAIN_BYTES = 200_000
const MOST_UNPACKED_BYTES = 2 ** 26

export const CONFIG_MAPS: Resource = {
  apiVersion: 'v1',
  group: '',
  kind: 'ConfigMap',
  plural: 'configmaps',
  aliases: [],
  namespaced: true,
  verbs: ['get', 'list'],
  subresources: [],
}

export interface AppName {
  namespace: string
  name: string
}

export interface Entry {
  apiVersion: string
  kind: string
  namespace?: string | undefined
  name: string
  uid: string
  /** The ids of the tasks that declared it, and of the includes around them. */
  tasks: string[]
  hosts: string[]
  adopted?: true | undefined
  /** The server named it, so no task can declare it again. */
  generated?: true | undefined
  /** The entry stands for this release. The object is the one that holds its newest revision. */
  release?: { module: 'helm' | 'release'; name: string } | undefined
}

/** A create that may or may not have landed. */
export interface Intent extends Omit<Entry, 'uid'> {
  manager: string
  /** It sets no field, so the server names no manager for it. */
  bare?: true | undefined
  /** By the server's clock. Without it, that of the journal's last write. */
  time?: string | undefined
}

export interface Contents {
  objects: Entry[]
  /** Those that have used this cluster. */
  hosts: string[]
  /** The ids of the playbook's tasks, when the record was last written. */
  tasks: string[]
  /** These two are only in a journal. */
  intents?: Intent[]
  run?: { id: string; machine: string; pid: number }
}

/** Nothing can be trusted to it, so it ends the run, whatever `ignore_errors` says. */
export class RecordError extends FatalError {
  constructor(message: string) {
    super(message, undefined, EXIT.error)
  }
}

export const titleOf = ({ namespace, name }: AppName): string => `${namespace}/${name}`
export const recordNameOf = ({ name }: AppName): string => `trueup-app.${name}`
export const labelsOf = ({ name, namespace }: AppName): JsonObject => ({
  [NAME_LABEL]: name,
  [NAMESPACE_LABEL]: namespace,
})

export const releaseKeyOf = ({ namespace, release }: Pick<Entry, 'namespace' | 'release'>): string | undefined =>
  release && `${namespace}/${release.name}`

export function encode(app: AppName, contents: Contents, metadata: JsonObject): JsonObject {
  const text = JSON.stringify({ version: RECORD_VERSION, ...contents })
  const head = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { ...metadata, labels: labelsOf(app) } }
  if (text.length <= MOST_PLAIN_BYTES) return { ...head, data: { [PLAIN]: text } }
  return { ...head, binaryData: { [PACKED]: gzipSync(text).toString('base64') } }
}

export function decode(holder: JsonObject): Contents {
  const title = `The app's record in the ConfigMap ${namespaceOf(holder)}/${nameOf(holder)}`
  const parsed = parsedIn(holder)
  const version = isObject(parsed) ? parsed.version : undefined
  if (typeof version === 'number' && version > RECORD_VERSION)
    throw new RecordError(
      `${title} is of version ${version}, and this trueup reads version ${RECORD_VERSION}. Upgrade trueup.`,
    )
  if (version !== RECORD_VERSION || !isContents(parsed))
    throw new RecordError(`${title} is damaged. Restore it, or delete it and run once with --adopt.`)
  const { objects, hosts, tasks, intents, run } = parsed as unknown as Contents
  return { objects, hosts, tasks, ...(run && { intents, run }) }
}

/** Empty if it cannot be unpacked. */
export function textIn(holder: JsonObject): string {
  const packed = Buffer.from(textAt(holder, 'binaryData', PACKED) ?? '', 'base64')
  try {
    return textAt(holder, 'data', PLAIN) ?? gunzipSync(packed, { maxOutputLength: MOST_UNPACKED_BYTES }).toString()
  } catch {
    return ''
  }
}

function parsedIn(holder: JsonObject): Json | undefined {
  try {
    return JSON.parse(textIn(holder)) as Json
  } catch {
    return undefined
  }
}

type Check = (value: Json | undefined) => boolean

const isText: Check = value => typeof value === 'string' && value !== ''
const matches =
  (pattern: RegExp): Check =>
  value =>
    typeof value === 'string' && pattern.test(value)
const optional =
  (check: Check): Check =>
  value =>
    value === undefined || check(value)
const listOf =
  (check: Check): Check =>
  value =>
    Array.isArray(value) && value.every(check)
const shape =
  (fields: Record<string, Check>): Check =>
  value =>
    isObject(value) && Object.entries(fields).every(([key, check]) => check(value[key]))

const PLACE = {
  apiVersion: matches(/^([\w.-]+\/)?\w+$/),
  kind: isText,
  namespace: optional(isText),
  name: isText,
  tasks: listOf(isText),
  hosts: listOf(isText),
  release: optional(shape({ module: matches(/^(helm|release)$/), name: isText })),
}

const isContents = shape({
  objects: listOf(shape({ ...PLACE, uid: isText })),
  hosts: listOf(isText),
  tasks: listOf(isText),
  intents: optional(listOf(shape({ ...PLACE, manager: isText, time: optional(isText) }))),
  run: optional(shape({ id: isText, machine: isText, pid: value => Number.isInteger(value) && Number(value) > 0 })),
})
