import { without, type Path } from '../../values/json-edit.js'
import type { JsonObject } from '../../values/json.js'
import type { Target } from './resource.js'

/** What a manifest exported from a cluster carries, and an apply must neither set nor remove. */
export const SERVER_METADATA: Path[] = [
  'uid',
  'resourceVersion',
  'generation',
  'creationTimestamp',
  'selfLink',
  'managedFields',
].map(key => ['metadata', key])

/** Where status is a subresource, only a write to that subresource can alter it. */
export const unwritableStatus = ({ resource, subresource }: Target): Path[] =>
  resource.subresources.includes('status') && subresource !== 'status' ? [['status']] : []

/** An object without what the server that it was read from had added. */
export const withoutExported = (object: JsonObject): JsonObject => without(object, [...SERVER_METADATA, ['status']])
