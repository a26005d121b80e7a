import type { ConvergeOptions } from '../../../kube/write/converge.js'
import type { ModuleContext } from '../../../module/define.js'
import type { ArgumentSchema, Arguments } from '../../../module/schema.js'
import { RECREATE_ARGUMENT, pathsOf, recreateOf } from './object.js'

/** How k8s writes an object. */
export const WRITE_ARGUMENTS = {
  apply: {
    type: 'bool',
    default: false,
    description: 'Also remove what the last apply set and this one leaves out, as kubectl apply does.',
  },
  server_side_apply: {
    type: 'dict',
    description: 'With apply: let the server merge, and record who owns each field.',
    options: {
      field_manager: { type: 'str', required: true, description: 'The name of the owner.' },
      force_conflicts: { type: 'bool', default: false, description: 'Take over fields that others own.' },
    },
  },
  force: { type: 'bool', default: false, description: 'Replace an existing object whole. It is not deleted.' },
  merge_type: {
    type: 'list',
    elements: 'str',
    choices: ['merge', 'strategic-merge'],
    description:
      'The types of patch to try, in order. The default is strategic-merge, or merge for a kind that has no such patch.',
  },
  ...RECREATE_ARGUMENT,
  ignore_paths: {
    type: 'list',
    elements: 'str',
    description: 'Fields that are set at creation and then left to others, such as spec.replicas. They are no change.',
  },
  validate: {
    type: 'dict',
    description: 'How the server treats fields that its schema lacks. Without this, it drops them and warns.',
    options: {
      fail_on_error: { type: 'bool', description: 'Fail on an unknown field.' },
      strict: { type: 'bool', default: true, description: 'With false, an unknown field is no error.' },
      version: { type: 'str', description: "It makes no difference: the cluster's own schema is used." },
    },
  },
} as const satisfies ArgumentSchema

export function writeOptionsOf(args: Arguments<typeof WRITE_ARGUMENTS>, ctx: ModuleContext): ConvergeOptions {
  const { apply, server_side_apply: serverSide, validate } = args
  if (serverSide && !apply) ctx.warn("server_side_apply has no effect without 'apply: true'.")
  if (validate?.version)
    ctx.warn("validate.version has no effect: objects are checked against the cluster's own schema.")
  const query = {
    ...(validate?.fail_on_error && validate.strict && { fieldValidation: 'Strict' }),
    ...(apply && serverSide && { fieldManager: serverSide.field_manager }),
  }
  return {
    method: apply ? (serverSide ? 'server-side' : 'apply') : args.force ? 'replace' : 'merge',
    mergeTypes: args.merge_type?.length ? args.merge_type : undefined,
    query,
    forceConflicts: serverSide?.force_conflicts,
    recreate: recreateOf(args.recreate),
    ignored: pathsOf(args.ignore_paths),
  }
}
