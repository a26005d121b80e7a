import isEmpty from 'lodash/isEmpty.js'
import { asResourceName } from '../../../module/secrets/encodings.js'
import { InputError } from '../../../values/input-error.js'
import { fromJson, objectAt, type Json, type JsonObject } from '../../../values/json.js'
import { toText } from '../../../values/text.js'
import { holdsUnknown } from '../plan/unknown.js'
import type { Subject } from './driver.js'

const LONGEST_NAME = 63

export const configOf = ({ properties }: Subject): JsonObject =>
  objectAt(properties, isEmpty(properties.client_config) ? 'gcp_config' : 'client_config')

export const textOf = (value: Json | undefined): string => toText(fromJson(value ?? ''))

/** What the plugin makes of any name, so that Compute accepts it. */
export function cleanName(name: string): string {
  if (holdsUnknown(name)) return name
  const word = asResourceName(name).replace(/^(?![a-z])/, 'a')
  // The end of an instance's id is what tells it from its siblings.
  return word.length > LONGEST_NAME ? word.slice(0, LONGEST_NAME - 7) + word.slice(-7) : word
}

export function nameOf({ id, properties }: Subject): string {
  const [name, resourceId] = [textOf(properties.name), textOf(properties.resource_id)]
  if (name && resourceId && name !== resourceId) throw new InputError('Its name and resource_id differ. Give just one.')
  if (properties.use_external_resource && !name && !resourceId)
    throw new InputError('use_external_resource needs a name or a resource_id.')
  return cleanName(name || resourceId || id)
}
