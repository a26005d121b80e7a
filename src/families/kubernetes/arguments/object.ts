import { parseFieldPath } from '../../../kube/object/field-paths.js'
import type { WaitOptions } from '../../../kube/wait/ready.js'
import type { Recreate } from '../../../kube/write/recreate.js'
import { asList } from '../../../module/coerce.js'
import type { ModuleContext } from '../../../module/define.js'
import type { ArgumentSchema, Arguments } from '../../../module/schema.js'
import type { Path } from '../../../values/json-edit.js'
import { fromJson, type Json } from '../../../values/json.js'
import { parseBoolean, toText } from '../../../values/text.js'

/** How kubernetes.core's modules name an object. */
export const OBJECT_ARGUMENTS = {
  api_version: { type: 'str', default: 'v1', aliases: ['api', 'version'], description: "The kind's API version." },
  kind: { type: 'str', description: 'The kind, or its plural or short name.' },
  name: { type: 'str', description: "The object's name." },
  namespace: { type: 'str', description: "The object's namespace." },
} as const satisfies ArgumentSchema

/** `label_selectors` or `field_selectors`, less the description. */
export const SELECTORS = { type: 'list', elements: 'str', default: [] } as const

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

export const WAIT_ARGUMENTS = {
  wait: { type: 'bool', default: false, description: 'Wait until each object is ready, or has gone.' },
  wait_timeout: { type: 'int', default: 120, description: 'The longest wait, in seconds.' },
  wait_sleep: { type: 'int', default: 5, description: 'It makes no difference: a wait watches, and does not poll.' },
  wait_condition: {
    type: 'dict',
    description: "With wait: an entry of status.conditions to wait for, in place of the kind's own readiness.",
    options: {
      type: { type: 'str', description: "The condition's type, such as Complete." },
      status: { type: 'str', default: 'True', choices: ['True', 'False', 'Unknown'], description: 'Its status.' },
      reason: { type: 'str', description: 'Its reason, if that matters.' },
    },
  },
} as const satisfies ArgumentSchema

/** Undefined if the task does not wait. */
export function waitOf(args: Arguments<typeof WAIT_ARGUMENTS>, ctx: ModuleContext): WaitOptions | undefined {
  if (!args.wait) return undefined
  const given = args.wait_condition
  const condition = given?.type ? { ...given, type: given.type } : undefined
  return { timeoutMs: args.wait_timeout * 1000, condition, progress: message => ctx.progress(message) }
}

export const HIDDEN_FIELDS_ARGUMENT = {
  hidden_fields: {
    type: 'list',
    elements: 'str',
    description: 'Fields to leave out of the result and the diff, such as metadata.annotations[example.com/note].',
  },
} as const satisfies ArgumentSchema

export const pathsOf = (given: string[] = []): Path[] => given.map(parseFieldPath)

export const DELETE_OPTIONS_ARGUMENT = {
  delete_options: {
    type: 'dict',
    description: 'How objects are deleted.',
    options: {
      propagationPolicy: {
        type: 'str',
        choices: ['Foreground', 'Background', 'Orphan'],
        description: 'What becomes of the objects that it owns.',
      },
      gracePeriodSeconds: { type: 'int', description: 'How long it has to end by itself.' },
      preconditions: {
        type: 'dict',
        description: 'Fail unless the object has these.',
        options: {
          resourceVersion: { type: 'str', description: 'Its metadata.resourceVersion.' },
          uid: { type: 'str', description: 'Its metadata.uid.' },
        },
      },
    },
  },
} as const satisfies ArgumentSchema
