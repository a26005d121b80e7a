import type { Files } from '../../module/files.js'
import { InputError } from '../../values/input-error.js'
import { readJsonValue } from '../../values/json-reader.js'
import { isObject, toJson, type Json, type JsonObject } from '../../values/json.js'
import { readTextFile } from '../../values/text-file.js'
import type { ScriptCall } from '../plan/scripts.js'

export const VERSION = 1

/** docs/blueprints.md describes each field. */
export interface Stored extends JsonObject {
  version: number
  name: string
  salt: string
  locators: Record<string, string>
  instances: Record<string, InstanceRecord>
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
  if (isObject(stored) && typeof stored.version === 'number' && stored.version > VERSION)
    throw new InputError(
      `${file} is of version ${stored.version}, and this trueup reads ${VERSION}. Use a newer trueup.`,
    )
  if (!isStored(stored)) throw damaged
  if (stored.name !== name)
    throw new InputError(
      `${file} belongs to the deployment '${stored.name}', not '${name}'. Give each its own state_file.`,
    )
  return stored
}

const isText = (value: Json | undefined): boolean => typeof value === 'string'
const isListOf = (value: Json | undefined, test: (item: Json) => boolean): boolean =>
  Array.isArray(value) && value.every(test)
const isMapOf = (value: Json | undefined, test: (item: Json) => boolean): boolean =>
  isObject(value) && Object.values(value).every(item => test(item ?? null))

const isStored = (value: Json): value is Stored =>
  isObject(value) &&
  value.version === VERSION &&
  [value.name, value.salt].every(isText) &&
  isMapOf(value.locators, isText) &&
  isMapOf(value.instances, isRecord)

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
