import mapValues from 'lodash/mapValues.js'
import type { Files } from '../../../machine/files/files.js'
import { readTextFile } from '../../../machine/files/text-file.js'
import { InputError } from '../../../values/input-error.js'
import { readJsonValue } from '../../../values/json-reader.js'
import { isObject, toJson, type Json, type JsonObject } from '../../../values/json.js'
import type { ScriptCall } from '../plan/scripts.js'

export const VERSION = 1
/** Of a file with a `vault`, which a reader of the first version would misread. */
export const VAULTED_VERSION = 2

/** Each guess at what a digest stands for costs 32 MiB and some 0.1 s. */
export const SCRYPT = { N: 2 ** 15, r: 8, p: 1, maxmem: 2 ** 26 }

/** docs/blueprints.md describes each field. */
export interface Stored extends JsonObject {
  version: number
  name: string
  salt: string
  locators: Record<string, string>
  instances: Record<string, InstanceRecord>
  vault?: Vaulted
}

/** One list of values, encrypted twice over: by each of the vault passwords in turn, and by the values of `inputs`. */
export interface Vaulted extends JsonObject {
  passwords: number
  by_passwords: string
  inputs: string[]
  by_inputs?: string
}

export interface InstanceRecord extends JsonObject {
  node: string
  type: string
  copies: Record<string, number>
  after: string[]
  driver?: string
  login?: JsonObject
  resources: Resource[]
  scripts: Record<string, ScriptRun>
  runtime_properties: JsonObject
  /** The steps of its uninstall, as of the last run. `remove` stands for that of its resources. */
  teardown: (ScriptCall | 'remove')[]
  properties?: JsonObject
}

export interface Resource extends JsonObject {
  where: JsonObject
  /** `pending` is noted before a creation, so that one whose answer is lost is not forgotten. */
  status: 'owned' | 'pending' | 'external'
}

export interface ScriptRun extends JsonObject {
  digest: string
  /** What it asked `ctx` for, such as `node:port` or `file:app.conf`. */
  reads: string[]
}

/** Undefined if there is no file. One that cannot be trusted is refused, and left as it is. */
export function readStored(file: string, name: string, files: Files): Stored | undefined {
  const text = files.stat(file) ? readTextFile(file) : ''
  // As `tempfile` and `touch` leave it.
  if (!text.trim()) return undefined
  const damaged = new InputError(
    `${file} is not a blueprint's state file, or is damaged. Restore it, or move it away to start from what exists.`,
  )
  let stored: Json
  try {
    stored = toJson(readJsonValue(text, file))
  } catch (error) {
    if (error instanceof InputError) damaged.location = error.location
    throw damaged
  }
  if (isObject(stored) && typeof stored.version === 'number' && stored.version > VAULTED_VERSION)
    throw new InputError(
      `${file} is of version ${stored.version}, and this trueup reads up to ${VAULTED_VERSION}. Use a newer trueup.`,
    )
  if (!isStored(stored)) throw damaged
  if (stored.name !== name)
    throw new InputError(
      `${file} belongs to the deployment '${stored.name}', not '${name}'. Give each its own state_file.`,
    )
  return stored
}

/** A copy with `change` applied wherever a user's values are. The file's own keys stay as they are. */
export function withValues(record: InstanceRecord, change: (value: Json) => Json): InstanceRecord {
  const changed = (object: JsonObject): JsonObject => change(object) as JsonObject
  const inValues = (object: JsonObject): JsonObject =>
    mapValues(object, value => (value === undefined ? value : change(value)))
  return {
    ...record,
    scripts: { ...record.scripts },
    login: record.login && inValues(record.login),
    properties: record.properties && inValues(record.properties),
    runtime_properties: changed(record.runtime_properties),
    resources: record.resources.map(resource => ({ ...resource, where: inValues(resource.where) })),
    teardown: record.teardown.map(call =>
      call === 'remove'
        ? call
        : { ...call, inputs: inValues(call.inputs), spellings: call.spellings && inValues(call.spellings) },
    ),
  }
}

const isText = (value: Json | undefined): boolean => typeof value === 'string'
const isListOf = (value: Json | undefined, test: (item: Json) => boolean): boolean =>
  Array.isArray(value) && value.every(test)
const isMapOf = (value: Json | undefined, test: (item: Json) => boolean): boolean =>
  isObject(value) && Object.values(value).every(item => test(item ?? null))

const isStored = (value: Json): value is Stored =>
  isObject(value) &&
  (value.version === VERSION ? !value.vault : value.version === VAULTED_VERSION && isVaulted(value.vault)) &&
  [value.name, value.salt].every(isText) &&
  isMapOf(value.locators, isText) &&
  isMapOf(value.instances, isRecord)

const isVaulted = (value: Json | undefined): boolean =>
  isObject(value) &&
  Number.isInteger(value.passwords) &&
  Number(value.passwords) > 0 &&
  [value.by_passwords, value.by_inputs ?? ''].every(isText) &&
  isListOf(value.inputs, isText)

const isRecord = (value: Json): boolean =>
  isObject(value) &&
  [value.node, value.type].every(isText) &&
  isObject(value.runtime_properties) &&
  isMapOf(value.copies, Number.isInteger) &&
  isListOf(value.after, isText) &&
  isListOf(value.resources, item => isObject(item) && isObject(item.where) && isText(item.status)) &&
  isMapOf(value.scripts, item => isObject(item) && isText(item.digest) && isListOf(item.reads, isText)) &&
  isListOf(
    value.teardown,
    item =>
      item === 'remove' ||
      (isObject(item) && [item.key, item.name, item.script].every(isText) && isObject(item.inputs)),
  )
