import type { Recreate } from '../kube/recreate.js'
import type { Json } from '../values/json.js'
import { fromJson } from '../values/json.js'
import { parseBoolean, toText } from '../values/text.js'
import { asList } from './coerce.js'
import type { ArgumentSchema } from './schema.js'

/** How kubernetes.core's modules name an object. */
export const OBJECT_ARGUMENTS = {
  api_version: { type: 'str', default: 'v1', aliases: ['api', 'version'], description: "The kind's API version." },
  kind: { type: 'str', description: 'The kind, or its plural or short name.' },
  name: { type: 'str', description: "The object's name." },
  namespace: { type: 'str', description: "The object's namespace." },
} as const satisfies ArgumentSchema

export const RECREATE_ARGUMENT = {
  recreate: {
    type: 'raw',
    default: false,
    description:
      'Delete and create an object whose immutable fields changed, once the server has found the new one valid. ' +
      'true covers every kind but Namespace, CustomResourceDefinition, PersistentVolumeClaim and PersistentVolume; ' +
      'a list covers exactly the kinds in it.',
  },
} as const satisfies ArgumentSchema

export function recreateOf(given: Json): Recreate {
  const value = fromJson(given)
  return parseBoolean(value) ?? (asList(value) ?? []).map(kind => toText(kind).trim())
}
