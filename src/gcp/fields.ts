import pick from 'lodash/pick.js'
import { canonicalJson, listAt, type Json, type JsonObject } from '../values/json.js'

/** Google leaves out what is false or empty. */
export const isSameValue = (one: Json | undefined, other: Json | undefined): boolean =>
  canonicalJson(one || null) === canonicalJson(other || null)

export function isSameSet(one: Json[], other: Json[]): boolean {
  const [ours, theirs] = [one, other].map(items => [...new Set(items.map(item => canonicalJson(item)))].sort().join())
  return ours === theirs
}

/** Whether each field that is wanted already has its value. */
export const hasFields = (wanted: JsonObject, live: JsonObject): boolean =>
  Object.entries(wanted).every(([key, value]) => value === undefined || isSameValue(value, live[key]))

export const defined = (fields: JsonObject, names = Object.keys(fields)): JsonObject =>
  pick(fields, ...names.filter(name => fields[name] !== undefined))

export const textsAt = (value: Json | undefined, ...path: string[]): string[] =>
  listAt(value, ...path).filter(item => typeof item === 'string')
