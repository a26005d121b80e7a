import { dig, isObject, objectAt, objectsAt, textAt, type Json, type JsonObject } from '../../../values/json.js'
import type { Resource } from '../../object/resource.js'

const OWN_FIELDS = ['apiVersion', 'kind', 'metadata']

export function schemaOf(crd: JsonObject, { apiVersion }: Resource): JsonObject {
  const version = objectsAt(crd, 'spec', 'versions').find(({ name }) => apiVersion.endsWith(`/${textAt(name)}`))
  return { ...objectAt(version, 'schema', 'openAPIV3Schema'), 'x-kubernetes-embedded-resource': true }
}

export const fieldSchema = (schema: JsonObject, key: string): JsonObject | undefined =>
  [dig(schema, 'properties', key), schema.additionalProperties].find(isObject)

/** As the server would store it: without unknown fields and forbidden nulls, and with the defaults. */
export function conform(value: Json, schema: JsonObject): Json {
  if (Array.isArray(value))
    return isObject(schema.items) ? value.map(item => conform(item, objectAt(schema, 'items'))) : value
  if (!isObject(value)) return value
  const keepsUnknown = schema['x-kubernetes-preserve-unknown-fields'] === true || schema.additionalProperties === true
  const keys = new Set([...Object.keys(value), ...Object.keys(objectAt(schema, 'properties'))])
  return Object.fromEntries(
    [...keys].flatMap((key): [string, Json][] => {
      const [field, given] = [fieldSchema(schema, key), dig(value, key)]
      const isOwn = schema['x-kubernetes-embedded-resource'] === true && OWN_FIELDS.includes(key)
      if (isOwn || !field) return (isOwn || keepsUnknown) && given !== undefined ? [[key, given]] : []
      const kept = given === null && field.nullable ? null : (given ?? field.default)
      return kept === undefined ? [] : [[key, conform(kept, field)]]
    }),
  )
}
