import mapValues from 'lodash/mapValues.js'
import { InputError } from '../../values/input-error.js'
import { isObject, objectAt, textAt, type Json, type JsonObject } from '../../values/json.js'
import { nameOf } from './resource.js'

export const isSecret = (object: JsonObject | undefined): boolean =>
  object?.kind === 'Secret' && object.apiVersion === 'v1'

/** What a write to a Secret would put there, be it the whole object or a patch of either sort. */
export function asSecret(body: Json): JsonObject {
  if (!Array.isArray(body)) return { ...objectAt(body), kind: 'Secret' }
  const valuesUnder = (field: string): Json[] =>
    body.filter(isObject).flatMap(step => (textAt(step, 'path')?.split('/')[1] === field ? [step.value ?? null] : []))
  return { kind: 'Secret', data: valuesUnder('data'), stringData: valuesUnder('stringData') }
}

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
