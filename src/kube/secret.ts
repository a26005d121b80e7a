import mapValues from 'lodash/mapValues.js'
import { InputError } from '../values/input-error.js'
import { isObject, objectAt, type JsonObject } from '../values/json.js'
import { nameOf } from './resource.js'

export const isSecret = (object: JsonObject | undefined): boolean =>
  object?.kind === 'Secret' && object.apiVersion === 'v1'

/** The server stores `stringData` under `data`, so only there can a merge see that a key was dropped. */
export function foldStringData(object: JsonObject): JsonObject {
  if (!isSecret(object) || !isObject(object.stringData)) return object
  const { stringData, ...rest } = object
  const encoded = mapValues(stringData, (value, key) => {
    if (typeof value === 'string' || value == null) return Buffer.from(value ?? '').toString('base64')
    throw new InputError(`In the Secret ${nameOf(object)}, stringData.${key} must be text. Put its value in quotes.`)
  })
  return { ...rest, data: { ...objectAt(object, 'data'), ...encoded } }
}
